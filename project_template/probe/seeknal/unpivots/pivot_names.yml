kind: unpivot
name: pivot_names
title: List pivot
description: Shows the other columns without naming them, since Savant may call them something else.
group: shapes
input: pivot.pivot_step
keep: [Id]
