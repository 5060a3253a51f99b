kind: unpivot
name: split_parts_names
title: List split parts
description: Shows the other columns without naming them, since Savant may call them something else.
group: shapes
input: split.split_parts_step
keep: [Id, Object, Array, Xml, Spaced, Parts, Empty, Word]
