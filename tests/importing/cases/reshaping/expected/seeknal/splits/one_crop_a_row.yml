kind: split
name: one_crop_a_row
input: source.meters
column: Crops
separator: ;
