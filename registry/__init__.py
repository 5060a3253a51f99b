"""One JSON Schema per kind, the function table and the diagnostic codes."""
