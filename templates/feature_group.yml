# A feature group lists an entity's features. A run checks that its keys and event time are unique together
# and never blank. The rows at fault are on the branch `.violations`.
kind: feature_group
name: $name
input: $input
entity:
  name: entity
  join_keys: $join_keys
# Without `event_time_col`, each entity has one row.
$event_time
# Every other column is a feature, unless some are listed:
# features:
#   Spend: {dtype: decimal(2), description: Net of refunds.}
