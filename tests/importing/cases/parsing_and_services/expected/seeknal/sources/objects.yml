kind: source
name: objects
columns:
  Object: string
  Lender: string
  Record: string
  Condition: string
adapter:
  title: Objects columns
