kind: source
name: ledger
description: One row for each entry in the cash account. The sample is made up.
group: load
path: data/samples/ledger.csv
other_columns: stop
columns:
  Entry: string
  Posted: date
  Memo: string
  Booked: decimal(2)
