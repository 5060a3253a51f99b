"""Runs Python functions, models and custom nodes, each in a process and an environment of its own."""
