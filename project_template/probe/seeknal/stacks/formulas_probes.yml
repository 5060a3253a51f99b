kind: stack
name: formulas_probes
title: Gather the formulas probes
group: formulas
inputs:
  - transform.operators
  - transform.mixed_types
  - transform.computed_branches
  - transform.casts
  - transform.text
  - transform.escapes
  - transform.dates
  - transform.odd_dates
  - transform.formats
  - transform.maths
  - transform.slicing
  - transform.rare_functions
  - transform.json_paths
