kind: source
name: returns
description: One row for each order that came back.
group: load
path: data/samples/returns.csv
other_columns: stop
columns:
  Order ID: string
  Reason: string
