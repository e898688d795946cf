"""Classification methods; each implements `method.Method`."""
