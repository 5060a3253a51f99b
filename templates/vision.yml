# Asks an AI provider to read rows out of each PDF or image. Only Savant makes the calls.
kind: vision
name: $name
input: $input
column: $column
prompt: $prompt
columns:    # what the prompt asks for
  $columns
# provider: openai    # or gemini; anthropic by default. For the workspace's own, use `savflow bind`.
# A local run reads the rows from a file, or else skips this node. Beside the columns above, the
# file has the documents' column, with the SHA-256 of the document that each row came from.
# recorded: data/document_rows.csv
