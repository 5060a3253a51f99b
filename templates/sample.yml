# A sample keeps the first rows of its input: the top ten, or the latest three of each customer.
kind: sample
name: $name
input: $input
rows: 10
sort: $sort
# With `group_by`, it keeps that many rows of each group.
# group_by: $group_by
