# A custom node runs a Flowfile node's Python file, which lies beside this one and stays as Flowfile wants it.
# Savant cannot run it: `savflow run` does, and writes its rows as a file to upload.
kind: custom
name: $name
$keys
# `inputs` are in the order of the node's ports. With none, it runs on its `example_inputs`.
# `settings` holds each control's value under its section. A secret's value is an environment variable's name.
# `columns` declares what it returns; `savflow dry-run` offers the list that it sees.
