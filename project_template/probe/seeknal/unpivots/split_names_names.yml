kind: unpivot
name: split_names_names
title: List split names
description: Shows the other columns without naming them, since Savant may call them something else.
group: shapes
input: split.split_names_step
keep: [Id, Object, Array, Xml, Spaced, Parts, Empty, Word]
