"""The one expand-and-check loop, from files to a compiled workflow."""
