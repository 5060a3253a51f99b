kind: filter
name: rows_found
title: Keep the rows values
group: rows
input: unpivot.rows_values
where: Value IS NOT NULL
