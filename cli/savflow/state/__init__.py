"""All that savflow stores between commands, and the rules for trusting it.

A project's folder may have come from anyone. So a journal or a cache counts only if this user signed it
(`signing`), and no path in the folder may lead a write out of it (`paths`).
"""
