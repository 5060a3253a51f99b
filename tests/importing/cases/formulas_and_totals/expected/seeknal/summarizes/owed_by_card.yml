kind: summarize
name: owed_by_card
input: filter.late_this_year
group_by: [Card]
aggregates:
  Owed: SUM(`Fine (€)`)
  Books: COUNT(*)
