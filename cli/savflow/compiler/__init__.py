"""Compiles a project's files into a workflow: reads each node, turns it into steps, and checks them."""
