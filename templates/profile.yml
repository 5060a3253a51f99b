# A profile describes each column, in rows of `column_name`, `metric`, `value` and `detail`.
# A rule can put thresholds on it.
kind: profile
name: $name
input: $input
# It describes every column, unless `columns` lists some.
$columns
max_top_values: 5
