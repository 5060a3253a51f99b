kind: unpivot
name: json_flatten_names
title: List json flatten
description: Shows the other columns without naming them, since Savant may call them something else.
group: shapes
input: json.json_flatten_step
keep: [Id, Array, Xml, Spaced, Parts, Empty, Word]
