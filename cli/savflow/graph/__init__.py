"""The workflow as a graph: its model, order, lineage, diff and selection."""
