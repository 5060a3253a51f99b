kind: destination
name: report
title: Regional report
group: report
input: summarize.by_region
file: report.csv
sort: [Total: desc]
