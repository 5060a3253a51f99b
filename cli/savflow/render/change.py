"""What `rm`, `mv`, `bind` and `restore` report."""

from savflow.render.diagnostics import diagnostic_lines
from savflow.render.diff import diff_as_json, diff_lines
from savflow.render.text import Lines
from savflow.results import Changed

_MOST_FILES_LISTED = 20


def changed_as_json(changed: Changed) -> dict[str, object]:
    fields = {key: value for key, value in changed._asdict().items() if key != "diff"}
    return {"ok": True, **fields, **diff_as_json(changed.diff)}


def changed_lines(changed: Changed, with_diff: bool) -> Lines:
    files = [f"wrote   {path}" for path in changed.written] + [f"deleted {path}" for path in changed.deleted]
    if not files:
        yield "Nothing to change: the project is already in that state."
        return
    if with_diff and changed.diff.changes:
        yield from diff_lines(changed.diff)
        yield ""
    yield from diagnostic_lines(changed.diagnostics)
    yield f"{changed.summary}: snapshot {changed.snapshot}."
    for line in files[:_MOST_FILES_LISTED]:
        yield f"  {line}"
    if files[_MOST_FILES_LISTED:]:
        yield f"  and {len(files) - _MOST_FILES_LISTED:,} more"
