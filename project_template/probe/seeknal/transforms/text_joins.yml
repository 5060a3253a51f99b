kind: transform
name: text_joins
title: Probe text joins
group: rows
input: blend.text_joins_step
edits:
  - add: Text joins
    formula: CONCAT(Word, ":", Term)
  - {add: Probe, value: text_joins}
keep: [Probe, Text joins]
