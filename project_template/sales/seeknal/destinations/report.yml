kind: destination
name: report
title: Regional report
group: report
input: summarize.by_region
file: report.csv
escape_formulas: true
sort: [Total: desc]
