"""Writes a source from a file: its layout, its columns and notes on what to review."""
