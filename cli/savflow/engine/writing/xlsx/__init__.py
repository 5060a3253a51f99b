"""Edits an `.xlsx` file in place, so that all that savflow does not write stays as it was."""
