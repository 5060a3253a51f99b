"""Compares two sets of rows, for `test` and `diff --data`."""
