"""Plans to a new start and goal, for a tool or for joints."""
