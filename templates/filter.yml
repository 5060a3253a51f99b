# A filter keeps the rows that meet a condition.
kind: filter
name: $name
input: $input
# Such as: Net > @min_net AND Region != "TEST", or: Due < TODAY() - INTERVAL 30 DAY
# A name with spaces goes in backticks; a condition that starts with one goes in 'quotes'.
where: $where
# To test a list of values, write this instead of `where`:
# rules:
#   - {column: Country, in: [NO, SE]}
#
# Later nodes can read all the other rows, by adding `.false` to this node's id.
