kind: destination
name: formulas_output
title: Assumptions about formulas
group: formulas
input: transform.formulas_report
file: formulas.csv
escape_formulas: true
