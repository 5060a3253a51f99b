kind: adapter
name: retyped
title: Respell and retype
group: rows
input: filter.one
columns:
  ID: number
  Day: datetime
