# A pdfilter is a filter that Savant runs inside a database source, so that fewer rows leave it.
kind: pdfilter
name: $name
input: $input
# Tests of a column against a value, all joined by AND or all by OR,
# such as: Status = "ACTIVE" AND Posted >= TO_DATE("2025-01-01")
where: $where
# To test a list of values, write this instead of `where`:
# rules:
#   - {column: Country, in: [NO, SE]}
