kind: transform
name: proof
title: Prove the balances
group: review
input: summarize.totals
edits:
  - add: Gap
    formula: COALESCE(Statement, 0) - COALESCE(Ledger, 0)
  - add: Explained
    formula: COALESCE(`Within Pairs`, 0) + COALESCE(`Not In Ledger`, 0) - COALESCE(`Not On Statement`, 0)
  - add: Unexplained
    formula: Gap - Explained
order: [Statement, Ledger, Gap]
