"""Tells the lines of a report from its titles, totals, balances, headings and notes.

`cells` and `words` say what one cell looks like, and `shapes` what each column and row does. `totals` does
the arithmetic. `judging` gives the rows their `roles` under a source's `report`, through `balances`,
`total_rows` and `notes`. `recognizing` finds the `report` that a file needs, which a draft writes and
`checks` asks for. `lines` reads a grid by it.
"""
