kind: source
name: river_field
group: collect
columns:
  Crate: string
  Kg: number
adapter:
  title: River field columns
