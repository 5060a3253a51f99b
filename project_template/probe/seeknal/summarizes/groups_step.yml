kind: summarize
name: groups_step
title: Try groups
group: rows
input: transform.prepared
group_by: [Soft]
aggregates:
  Size: COUNT(*)
  Start: MIN(Id)
  Keys: COUNT(Key)
  Parents: SUM(Parent)
  Joined: JOIN_STR(Key)
  Middle: MEDIAN(Id)
  Spread: VAR(Id)
