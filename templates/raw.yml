# A Savant step that savflow does not model. `savflow import` writes these; copy `type` and `config`
# from an export, since they go into the workflow file unchanged.
kind: raw
name: $name
type: search_replace
inputs: $inputs
config:
  fields: $fields
  rules: []
# Declare what it delivers, so that later nodes can be checked:
# columns: {Amount: number}
# A local run reads its rows from a file, or else skips this branch.
# recorded: data/rows.csv
