# A custom node runs a Flowfile node's Python file, unchanged. Keep that file in the same folder as this one.
# Savant cannot run it: `savflow run` does, and writes its rows as a file to upload.
kind: custom
name: $name
$keys
# `inputs` are in the order of the node's ports. With none, it runs on its `example_inputs`.
# `settings` gives each control's value under its section. A secret's value is an environment variable's name.
# `columns` declares what it returns; `savflow dry-run` prints a list to paste here.
