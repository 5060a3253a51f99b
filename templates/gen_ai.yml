# Asks an AI provider about each row, and adds the reply as `AI Answer`. Only Savant makes the calls.
kind: gen_ai
name: $name
input: $input
prompt: |
  Classify this row. Answer with JSON only: {"Category": "<one word>"}
send: $send
# provider: openai    # or gemini; anthropic by default. For the workspace's own, use `savflow bind`.
# row_limit: 1000
# To make columns of an answer in JSON:
# flatten: true
# columns: {Category: string}
# A local run reads the answers from a file with the columns sent and `AI Answer`, or else skips this node.
# recorded: data/answers.csv
