kind: source
name: hill_field
group: collect
columns:
  Crate: string
  Kg: number
adapter:
  title: Hill field columns
