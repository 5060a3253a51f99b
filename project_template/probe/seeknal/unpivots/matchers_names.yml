kind: unpivot
name: matchers_names
title: List matchers
description: Shows the other columns without naming them, since Savant may call them something else.
group: shapes
input: format.matchers_step
keep: [Id, Object, Array, Xml, Word]
