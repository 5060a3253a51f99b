kind: destination
name: chase_list
input: summarize.late_by_region
sort: [Value: desc]
