kind: source
name: orders
description: One row for each order. The sample is made up.
group: load
path: data/samples/orders.csv
other_columns: stop
columns:
  Order ID: string  # as text, so that 00101 keeps its zeros
  Region: string
  Order Date: {type: date, format: "%d/%m/%Y"}
  Ship Date: date
  Sales: {type: decimal(2), from: Sales Amount}
  Discount: decimal(2)
