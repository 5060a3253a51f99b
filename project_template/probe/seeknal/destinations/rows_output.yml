kind: destination
name: rows_output
title: Assumptions about rows
group: rows
input: summarize.rows_report
file: rows.csv
escape_formulas: true
