kind: source
name: statement
description: One row for each line of the statement. The sample is made up.
group: load
path: data/samples/statement.csv
other_columns: stop
columns:
  Line: integer
  Date: {type: date, format: "%d/%m/%Y"}
  Details: string
  Paid Out: {type: decimal(2), thousands: ","}
  Paid In: {type: decimal(2), thousands: ","}
