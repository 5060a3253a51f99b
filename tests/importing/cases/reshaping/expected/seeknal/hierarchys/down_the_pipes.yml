kind: hierarchy
name: down_the_pipes
input: source.meters
id: Bed
parent: Fed By
aggregates:
  Flow: SUM(Litres)
