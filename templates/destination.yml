# A destination is a file that the workflow delivers. A local run writes it under target/<env>/outputs/.
kind: destination
name: $name
input: $input
# End it in .csv or .xlsx. "{Region}.csv" writes a file for each value of a column.
file: $name.csv
# sort: $sort
# Round, in Savant too, and show exactly that many digits:
# decimals: $decimals
# Destinations may share a workbook, each with its own tab. "{Region}" writes a tab for each value.
# tab: Summary
# append: true
# Savant writes anything but a plain CSV file to a connected system: name it with `savflow bind`.
