kind: gen_ai
name: fit_to_travel
input: source.objects
prompt: |-
  Can this object travel?
  Answer yes or no.
send: [Condition]
provider: openai
row_limit: 200
