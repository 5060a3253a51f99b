kind: transform
name: priced
title: Price each order
group: prepare
input: source.orders
edits:
  - add: Net
    formula: ROUND(Sales * (1 - Discount), 2)
  - add: Late
    formula: IF(DATE_DIFF(`Ship Date`, `Order Date`, "day") > @late_after_days, 1, 0)
  - replace: Region
    formula: UPPER(TRIM(Region))
drop: [Discount]
