"""Reads and checks a Flowfile custom node without running it."""
