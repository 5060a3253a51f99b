kind: transform
name: statement_only
title: Lines with no entry
group: review
input: reconcile.bank.left_unmatched
edits:
  - {add: Exception, value: Not in the ledger}
  - add: Reference
    formula: TO_TEXT(Line)
keep: [Exception, Reference, Date, Details, Amount]
