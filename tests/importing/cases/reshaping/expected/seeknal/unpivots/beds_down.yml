kind: unpivot
name: beds_down
input: format.zero_the_gaps
keep: [Read On]
names_to: Place
values_to: Peak
