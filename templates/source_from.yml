# Drafted from every row of the file. Review the types: a later value that does not fit stops the run.
# A column may also say how it is written, as in {type: date, format: "%d/%m/%Y", blanks: [Pending]}.
# $notes
kind: source
name: $name
$keys
