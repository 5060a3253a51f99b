kind: rollup
name: by_month
input: source.meters
date: Read On
period: month
group_by: [Bed]
aggregates:
  Used: SUM(Litres)
