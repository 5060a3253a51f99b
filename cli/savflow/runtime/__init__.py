"""What a Python node's own process sees. It imports nothing from the rest of savflow."""
