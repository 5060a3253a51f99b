kind: unpivot
name: flag_names
title: List flag
description: Shows the other columns without naming them, since Savant may call them something else.
group: rows
input: deduplicate.flag_step
keep: [Id, Parent, Key, Word, Amount, Day, Soft]
