"""What a Python node's own process sees. It runs in the node's environment, where savflow is not installed."""
