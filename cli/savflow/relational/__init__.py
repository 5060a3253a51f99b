"""Builds steps from operations on tables."""
