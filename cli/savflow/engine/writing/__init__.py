"""Writes destinations as CSV files and workbooks. The same rows give the same bytes."""
