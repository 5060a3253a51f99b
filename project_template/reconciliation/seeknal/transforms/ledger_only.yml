kind: transform
name: ledger_only
title: Entries with no line
group: review
input: reconcile.bank.right_unmatched
edits:
  - {add: Exception, value: Not on the statement}
  - {rename: Entry, to: Reference}
  - {rename: Posted, to: Date}
  - {rename: Memo, to: Details}
  - {rename: Booked, to: Amount}
