kind: transform
name: exception_amounts
title: Exceptions by side
group: review
input: stack.exceptions
edits:
  - add: Bank Side
    formula: IF(Exception = "Not in the ledger", 1, 0) * Amount
  - add: Book Side
    formula: IF(Exception = "Not on the statement", 1, 0) * Amount
keep: [Bank Side, Book Side]
