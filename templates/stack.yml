# A stack puts the rows of its inputs one below the other, and keeps duplicates.
kind: stack
name: $name
inputs: $inputs
# Columns are lined up by name. One that an input lacks is null for that input's rows.
# columns: shared        # drop such columns instead
# match_by: position     # line them up by position, under the first input's names
