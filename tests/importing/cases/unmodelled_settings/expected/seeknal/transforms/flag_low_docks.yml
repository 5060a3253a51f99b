kind: transform
name: flag_low_docks
input: pdfilter.in_service
edits:
  - add: Low
    formula: '`Bikes` < @fewest'
savant:
  previewRows: 50
  $node: {pinned: true}
