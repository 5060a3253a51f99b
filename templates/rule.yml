# A rule checks a node's rows. Its own rows are the violations, so a destination can publish them.
kind: rule
name: $name
input: $input
# `error` fails the run, and the outputs are not written. `warn` only reports.
severity: error
checks:
  $checks
# More checks. A row with no value to test fails them, unless the check has `allow_null: true`.
#  - unique: [Order ID]
#  - {range: Discount, min: 0, max: 0.5}
#  - {accepted_values: Country, values: [NO, SE, DK]}
#  - {freshness: Order Date, max_age: 3 days}
#  - {relationship: source.customers, on: [Customer ID]}
#  - formula: Paid <= Billed
#  - sql: SELECT Batch FROM ref('source.journal') GROUP BY Batch HAVING SUM(Amount) <> 0
# With a profile as the input:
#  - {metric: null_percent, column: Region, max: 5}
