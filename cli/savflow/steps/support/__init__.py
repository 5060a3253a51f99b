"""What several steps share. Nothing here is a step."""
