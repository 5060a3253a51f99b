kind: format
name: zero_the_gaps
input: pivot.beds_across
edits:
  - fill: {starts_with: Bed}
    with: '0'
