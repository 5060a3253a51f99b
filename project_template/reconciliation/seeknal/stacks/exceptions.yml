kind: stack
name: exceptions
title: All exceptions
group: review
inputs: [transform.statement_only, transform.ledger_only]
