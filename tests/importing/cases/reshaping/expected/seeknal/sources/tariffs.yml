kind: source
name: tariffs
columns:
  Tariff: string
  Price: number
adapter:
  title: Tariffs columns
