"""Turns results into text, JSON, Markdown or pictures, for the commands and the agent tools."""
