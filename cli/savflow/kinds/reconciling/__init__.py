"""The steps that a reconciliation with a tolerance expands into.

Rows with the same keys, cents and day form a *batch*. Batches are matched, not rows, so a thousand equal
payments cost no more than one:

1. `batches`: equal batches pair all they can; what is left over finds its candidates within tolerance.
2. `rounds`: each candidate is allotted a number of pairs, nearest first.
3. `partners`: each left row works out its partner from its place among the repeats of its amount.
"""
