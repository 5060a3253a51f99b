"""Holds rows against other rows, for `test` and `diff --data`."""
