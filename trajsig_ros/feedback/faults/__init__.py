"""What is wrong with a trial, in words."""
