kind: transform
name: windows
title: Probe windows
group: rows
input: transform.prepared
edits:
  - {add: Opening, window: FIRST(Parent), sort: [Id]}
  - {add: Closing, window: LAST(Word), sort: [Id]}
  - {add: Running, window: CUM_SUM(Amount), sort: [Amount]}
  - {add: Whole, window: SUM(Amount), sort: [Id]}
  - {add: Place, window: RANK(), sort: [Amount: desc]}
  - {add: Third, window: NTILE(3), sort: [Id]}
  - {add: Before, window: LAG(Key), sort: [Id]}
  - {add: Filled, window: FILL_DOWN(Soft), sort: [Id]}
  - add: FIRST and LAST
    formula: CONCAT(COALESCE(TO_TEXT(Opening), "null"), ":", COALESCE(TO_TEXT(Closing), "null"))
  - add: Window frames
    formula: >-
      CONCAT(COALESCE(TO_TEXT(TO_INTEGER(Running)), "null"), ":",
      COALESCE(TO_TEXT(TO_INTEGER(Whole)), "null"))
  - add: Window numbering
    formula: >-
      CONCAT(TO_TEXT(Id), ":",
      TO_TEXT(Place), ":",
      TO_TEXT(Third), ":",
      COALESCE(TO_TEXT(Before), "null"))
  - add: Filling
    formula: CONCAT(TO_TEXT(Id), ":", COALESCE(TO_TEXT(Filled), "null"))
  - {add: Probe, value: windows}
keep: [Probe, FIRST and LAST, Window frames, Window numbering, Filling]
