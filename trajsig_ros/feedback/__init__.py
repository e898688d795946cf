"""References, and how a trial compares with one."""
