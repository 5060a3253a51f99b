"""`savflow mcp`: the commands as tools for AI agents."""
