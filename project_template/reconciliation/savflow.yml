name: Bank reconciliation
description: Pairs each line of the bank statement with one ledger entry, lists the exceptions, and proves that the balances agree.

# Change these for one run with `savflow run --param days_apart=5`.
parameters:
  tolerance: 0.01
  days_apart: 3

groups:
  load: {title: Load the statement and the ledger, description: Money in is positive and money out negative on both sides.}
  pair: {title: Pair lines with entries, description: Exact matches come first and then the nearest within tolerance.}
  review: {title: Sort the results, description: Exceptions are listed and the balances are proved.}
  deliver: {title: Write the workbook, description: One tab for each result.}
