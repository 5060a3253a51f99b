# Turns columns into rows: Jan, Feb and Mar become three rows, each with a month and an amount.
kind: unpivot
name: $name
input: $input
unpivot: $unpivot
# Or, in place of `unpivot`, list the columns that stay:
# keep: $keep
names_to: $names_to
values_to: $values_to
