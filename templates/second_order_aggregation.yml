# A second-order aggregation computes features of features, such as a region's from its customers'.
# It gives one row for each id, and reads no row dated after the application date.
kind: second_order_aggregation
name: $name
input: $input
id_col: $id_col
# `feature_date_col` is the date on which each row became known. Windows need it.
$feature_date
# Windows count back from the day of the run, or `--as-of`, unless a column gives the date:
# application_date_col: Applied On
features:
  $features
# A feature takes `basic`, `rolling`, `ratio` and `since`, as in an aggregation.
