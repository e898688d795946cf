"""How the demonstrations go and vary, and a trial laid over that."""
