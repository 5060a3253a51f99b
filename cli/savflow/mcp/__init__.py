"""`savflow mcp`: the lifecycle as tools for agents."""
