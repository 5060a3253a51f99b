# An aggregation computes features for each id, from the rows dated up to the application date and no later.
kind: aggregation
name: $name
input: $input
id_col: $id_col
# `feature_date_col` is the date on which each row became known. Windows need it.
$feature_date
# The features are for the day of the run, or `--as-of`, unless a column gives the date:
# application_date_col: Applied On
features:
  $features
# The aggregates are sum, avg, min, max, median, std, count and count_distinct. A feature can also have:
#    ratio: [{numerator: 7, denominator: [7, 29], aggs: [sum]}]
#    since: [{condition: Status = "late", aggs: [count, days]}]
