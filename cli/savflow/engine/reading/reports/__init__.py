"""Tells the lines of a report from its titles, totals, balances, headings and notes.

`cells` and `words` say what one cell looks like, and `shapes` what each column and row does. `totals` does
the arithmetic, and `roles` gives each row its role under a source's `report`. `recognizing` finds the
`report` that a file needs, which a draft writes and `checks` asks for. `lines` reads a grid by it.
"""
