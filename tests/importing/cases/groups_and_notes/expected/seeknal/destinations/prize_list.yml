kind: destination
name: prize_list
input: sample.heaviest
connector: onedrive
file: Harvest.xlsx
tab: Heaviest
start_cell: B2
append: true
