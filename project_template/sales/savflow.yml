name: Regional sales
description: Net sales, late shipments and returns per region, for the monthly review.

# Formulas read a parameter as @min_net. Try another value with `savflow run --param min_net=500`.
parameters:
  min_net: 100
  late_after_days: 5

# Frames on Savant's canvas.
groups:
  load: {title: Load orders and returns, description: Each dataset gets fixed column names and types.}
  prepare: {title: Price the orders, description: Net is sales after discount. Small and test orders are left out.}
  report: {title: Report by region, description: One row for each region with the largest total first.}

# `savflow bind source.orders ID` adds Savant's ids here, for each environment.
