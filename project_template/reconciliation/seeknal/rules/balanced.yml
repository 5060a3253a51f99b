kind: rule
name: balanced
description: The run fails if the pairs and exceptions do not explain the whole gap between the two totals.
group: review
input: transform.proof
checks:
  - {range: Unexplained, min: 0, max: 0}
