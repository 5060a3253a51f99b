kind: source
name: loans
columns:
  Card: string
  Title: string
  Due: date
  Returned: date
adapter:
  title: Loans columns
