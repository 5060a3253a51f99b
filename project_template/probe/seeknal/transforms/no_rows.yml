kind: transform
name: no_rows
title: Probe no rows
group: rows
input: summarize.no_rows_step
edits:
  - add: Summaries of no rows
    formula: TO_TEXT(Size)
  - {add: Probe, value: no_rows}
keep: [Probe, Summaries of no rows]
