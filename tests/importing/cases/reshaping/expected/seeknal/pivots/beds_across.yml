kind: pivot
name: beds_across
input: split.one_crop_a_row
names_from: Bed
values: MAX(Litres)
