kind: unpivot
name: explode_names
title: List explode
description: Shows the other columns without naming them, since Savant may call them something else.
group: shapes
input: explode.explode_step
keep: [Id, Parent, Key, Word, Amount, Day, Soft, Object, Array, Xml, Spaced, Parts, Empty]
