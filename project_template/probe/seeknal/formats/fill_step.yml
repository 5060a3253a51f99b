kind: format
name: fill_step
title: Try fill
group: shapes
input: transform.prepared
edits:
  - {fill: {contains: Soft}, with: z}
  - {fill: {contains: Amount}, with: 0}
