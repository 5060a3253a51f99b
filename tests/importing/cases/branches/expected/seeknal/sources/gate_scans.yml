kind: source
name: gate_scans
columns:
  Barcode: string
  Gate: integer
adapter:
  title: Gate scans columns
