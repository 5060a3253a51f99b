description: >
  Discounts, both limits at their edges, untidy and test regions, and returns.
  `savflow test` runs the workflow on this folder's files, and compares its rows with those under expected/.
parameters:
  min_net: 100
  late_after_days: 5
