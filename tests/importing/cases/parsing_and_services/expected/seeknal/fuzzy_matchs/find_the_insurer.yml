kind: fuzzy_match
name: find_the_insurer
left: gen_ai.fit_to_travel
right: source.insurers
on:
  left: Lender
  right: Insured Party
