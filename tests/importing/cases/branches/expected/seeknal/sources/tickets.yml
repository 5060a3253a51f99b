kind: source
name: tickets
columns:
  Ticket: string
  Fare: number
  Route: string
adapter:
  title: Tickets columns
