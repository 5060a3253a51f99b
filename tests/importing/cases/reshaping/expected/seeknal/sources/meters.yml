kind: source
name: meters
columns:
  Bed: string
  Fed By: string
  Read On: date
  Litres: number
  Crops: string
adapter:
  title: Meters columns
