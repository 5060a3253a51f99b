kind: transform
name: signed
title: Sign the amounts
group: load
input: source.statement
edits:
  - add: Amount
    formula: COALESCE(`Paid In`, 0) - COALESCE(`Paid Out`, 0)
drop: [Paid Out, Paid In]
