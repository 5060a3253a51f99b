# An exposure names who or what uses the results, so that `diff` can say who is affected by a change.
kind: exposure
name: $name
# One of dashboard, report, application, api, database and notification, which build nothing.
# `type: file` with `file: report.csv` writes its input, as a destination does.
type: report
owner: Who to tell of changes
depends_on: $depends_on
# url: where to find it
