kind: format
name: matchers_step
title: Try matchers
group: shapes
input: transform.documents
edits:
  - {rename: {contains: p}, to: "-"}
