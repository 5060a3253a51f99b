kind: source
name: insurers
columns:
  Insured Party: string
adapter:
  title: Insurers columns
