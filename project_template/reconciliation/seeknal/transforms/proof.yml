kind: transform
name: proof
title: Prove the balances
group: review
input: summarize.totals
edits:
  - add: Gap
    formula: ROUND(COALESCE(Statement, 0.0) - COALESCE(Ledger, 0.0), 2)
  - add: Explained
    formula: ROUND(COALESCE(`Within Pairs`, 0.0) + COALESCE(`Not In Ledger`, 0.0) - COALESCE(`Not On Statement`, 0.0), 2)
  - add: Unexplained
    formula: ROUND(Gap - Explained, 2)
order: [Statement, Ledger, Gap]
