"""Steps to and from the workflow file: wiring, ids, layout and descriptions."""
