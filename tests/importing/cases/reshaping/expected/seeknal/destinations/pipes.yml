kind: destination
name: pipes
input: adapter.pipe_columns
file: pipes.csv
