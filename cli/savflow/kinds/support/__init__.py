"""What kinds are built from. Nothing here is a kind."""
