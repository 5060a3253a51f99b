kind: summarize
name: totals
title: Total the proof
group: review
input: stack.evidence
aggregates:
  Statement: SUM(Amount)
  Ledger: SUM(Booked)
  Within Pairs: SUM(`Amount Difference`)
  Not In Ledger: SUM(`Bank Side`)
  Not On Statement: SUM(`Book Side`)
