kind: summarize
name: late_by_region
input: filter.late
group_by: [Region]
aggregates:
  Value: SUM(Net)
  Orders: JOIN_STR(`Order ID`, " ")
