kind: raw
name: tidy_street_names
type: search_replace
inputs: [transform.flag_low_docks]
config:
  field: Street
  pairs:
    - [St., Street]
