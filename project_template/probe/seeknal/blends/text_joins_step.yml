kind: blend
name: text_joins_step
title: Try text joins
group: rows
left: transform.prepared
right: transform.narrow
on:
  - {left: Word, right: Term, op: contains}
