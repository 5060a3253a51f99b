kind: summarize
name: by_region
title: Total by region
group: report
input: blend.match
group_by: [Region]
aggregates:
  Total: SUM(Net)
  Orders: COUNT(*)
  Late Orders: SUM(Late)
  Returned: COUNT(Reason)
