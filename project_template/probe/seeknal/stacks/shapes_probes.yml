kind: stack
name: shapes_probes
title: Gather the shapes probes
group: shapes
inputs:
  - transform.explode
  - transform.empty_columns
  - transform.fill
  - transform.matchers
  - transform.header_row
  - transform.hierarchy
  - transform.json_explode
  - transform.json_flatten
  - transform.pivot
  - transform.weeks
  - transform.offset
  - transform.split_names
  - transform.split_parts
  - transform.unpivot
  - transform.xml_columns
  - transform.xml_select
  - transform.xml_namespaces
