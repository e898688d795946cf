"""Classification methods; each implements `recognition.method.Method`."""
