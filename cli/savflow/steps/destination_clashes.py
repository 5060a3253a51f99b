"""Destinations that would overwrite each other."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from savflow.core.columns import name_key
from savflow.core.diagnostics import Finding, Severity
from savflow.steps.destination import NATIVE, Destination


def clashes(destinations: Sequence[Destination]) -> Iterator[tuple[int, int, Finding]]:
    """Each clash once for each of its two destinations: its index, the other's, and what to say of it."""
    by_file: dict[str, list[int]] = {}
    for index, step in enumerate(destinations):
        # Savant keeps only the id of a native file's name.
        for key in {name_key(step.local_path), *([f"/{step.id}"] if step.connector == NATIVE else [])}:
            by_file.setdefault(key, []).append(index)
    pairs = {
        (one, other) for indexes in by_file.values() for one in indexes for other in indexes if one != other
    }
    reported = set()
    for one, other in sorted(pairs):
        if one not in reported and (finding := _clash(destinations[one], destinations[other])):
            reported.add(one)
            yield one, other, finding


def _clash(step: Destination, other: Destination) -> Finding | None:
    def finding(severity: Severity, code: str, message: str, help: str, key: str) -> Finding:
        return Finding(severity, code, message, help, (key,), None)

    path = step.local_path
    if name_key(path) != name_key(other.local_path):
        message = f"Savant knows both `{path}` and `{other.local_path}` as `{step.id}`"
        return finding("warning", "output-clash", message, "make the names differ in a-z or 0-9", "file")
    # Two folders in Savant keep the files apart, but a local run has one; columns may too, or may not.
    same_place = (step.connector, step.id, step.folder) == (other.connector, other.id, other.folder)
    fixed = not (step.file.per_value or step.layout.subfolder.per_value)
    certain = same_place and fixed
    if not step.layout.excel or name_key(str(step.tab)) == name_key(str(other.tab)):
        what = f"the tab `{step.tab}` of `{path}`" if step.layout.excel else f"`{path}`"
        key = "tab" if step.layout.excel else "file"
        appended = step.layout.append and other.layout.append
        tab_fixed = not (step.layout.excel and step.tab.per_value)
        severity: Severity = "error" if certain and tab_fixed and not appended else "warning"
        help = f"give each its own `{key}`, or stack their rows into one destination"
        return finding(severity, "output-clash", f"another destination also writes {what}", help, key)
    if same_place and step.layout.template and other.layout.template:
        message = f"two destinations rebuild `{path}` from a template, so the last wipes the other's tabs"
        help = "take the formatting from the template in only one of them"
        return finding("error" if certain else "warning", "template-twice", message, help, "template")
    return None
