kind: transform
name: narrow
title: Keep three columns
group: load
input: source.rows
edits:
  - {rename: Word, to: Term}
keep: [Id, Key, Term]
