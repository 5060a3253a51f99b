kind: unpivot
name: unpivot_step
title: Try unpivot
group: shapes
input: filter.one
unpivot: [Parent, Amount]
