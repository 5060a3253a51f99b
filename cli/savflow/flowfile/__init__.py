"""Flowfile's custom nodes. `runner` and `sdk/` run in the node's own process; the rest checks its file."""
