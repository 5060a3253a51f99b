kind: format
name: empty_columns_step
title: Try empty columns
group: shapes
input: transform.documents
edits:
  - hide: empty
columns: {Parts: string}
