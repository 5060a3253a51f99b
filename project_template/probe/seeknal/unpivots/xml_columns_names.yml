kind: unpivot
name: xml_columns_names
title: List xml columns
description: Shows the other columns without naming them, since Savant may call them something else.
group: shapes
input: xml.xml_columns_step
keep: [Id, Object, Array, Spaced, Parts, Empty, Word]
