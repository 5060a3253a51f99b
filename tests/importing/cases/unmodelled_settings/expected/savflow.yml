name: Bike docks
environments:
  dev:
    bindings: {source.docks: dzfpwdzgec}
savant:
  parameters:
    - {name: fewest, value: '3'}
  schedule: {every: day}
