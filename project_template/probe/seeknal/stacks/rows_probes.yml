kind: stack
name: rows_probes
title: Gather the rows probes
group: rows
inputs:
  - transform.cells
  - transform.adapter_casts
  - transform.column_ids
  - transform.sorting
  - transform.windows
  - transform.groups
  - transform.no_rows
  - transform.mixed_rules
  - transform.text_rules
  - transform.null_rules
  - transform.text_joins
  - transform.join_keys
  - transform.unmatched
  - transform.stack_names
  - transform.stack_positions
  - transform.distinct
  - transform.flag
