kind: unpivot
name: header_row_names
title: List header row
description: Shows the other columns without naming them, since Savant may call them something else.
group: shapes
input: format.header_row_step
keep: [x]
