kind: transform
name: work_out_the_fine
description: 25 cents a day, up to **7.50**.
input: source.loans
edits:
  - add: Days Late
    formula: DATE_DIFF(`Returned`,`Due`,"day")
  - add: Fine (€)
    formula: CASE WHEN `Days Late` > 30 THEN 7.5 ELSE `Days Late` * 0.25 END
  - {rename: Title, to: Book}
  - add: Loan No
    window: ROW_NUM()
    partition_by: [Card]
    sort: [Due]
drop: [Returned]
order: [Card, Book]
