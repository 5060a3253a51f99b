kind: destination
name: shapes_output
title: Assumptions about shapes
group: shapes
input: summarize.shapes_report
file: shapes.csv
escape_formulas: true
