kind: adapter
name: adapter_casts_step
title: Try adapter casts
group: rows
input: transform.prepared
columns:
  Whole: {type: integer, from: Word}
  Copy: {type: string, from: KEY}
other_columns: keep
allow: {cast-blanked: The probe shows what Savant makes of values that do not fit.}
