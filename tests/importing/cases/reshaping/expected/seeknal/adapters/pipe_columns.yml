kind: adapter
name: pipe_columns
input: hierarchy.down_the_pipes
columns:
  Pipe: {type: string, from: Bed}
  Flow: {type: integer, required: false}
other_columns: keep
