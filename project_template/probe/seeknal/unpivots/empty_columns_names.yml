kind: unpivot
name: empty_columns_names
title: List empty columns
description: Shows the other columns without naming them, since Savant may call them something else.
group: shapes
input: format.empty_columns_step
keep: [Id, Object, Array, Xml, Spaced]
