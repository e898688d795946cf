"""The trajsig command, one module a subcommand."""
