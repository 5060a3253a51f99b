"""Puts a run's files in place as one set, with their manifest."""
