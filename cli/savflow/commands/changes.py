"""Prints a diff for a terminal."""

from __future__ import annotations

from savflow.commands.output import say
from savflow.graph.diff import Diff
from savflow.view.diff_text import SYMBOLS, change_lines, column_words, headline

_COLORS = {"added": "green", "removed": "red", "modified": "yellow", "renamed": "blue"}
_MOST_LISTED = 12


def show_diff(diff: Diff, details: bool = True) -> None:
    for change in diff.changes:
        say(f"{SYMBOLS[change.change]} {headline(change)}", _COLORS[change.change], bold=True)
        for line in change_lines(change) if details else ():
            say(f"    {line}")
    changed = {change.node for change in diff.changes if not change.wording_only}
    others = [node for node in diff.affected if node not in changed]
    if others:
        more = f" and {len(others) - _MOST_LISTED} more" if len(others) > _MOST_LISTED else ""
        say(f"\nAlso affected: {', '.join(others[:_MOST_LISTED])}{more}")
    for output in diff.outputs if details else ():
        if output.node not in changed and (output.owner or any(output.columns)):
            owner = f" (owner: {output.owner})" if output.owner else ""
            say(f"Output {output.node}{owner}: {column_words(output.columns) or 'its rows can differ'}")
