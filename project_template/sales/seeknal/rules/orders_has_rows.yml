kind: rule
name: orders_has_rows
description: A month may have no returns, but one with no orders means that the export went wrong.
group: load
input: source.orders
error_message: The orders file is empty. Check that the export is complete, and that it is the right file.
checks:
  - row_count: {min: 1}
