"""`kind: format`: takes the names from a row, and edits many columns at once."""

from __future__ import annotations

from collections.abc import Sequence

from savflow.core.columns import VALUE_TYPES, Schema
from savflow.core.diagnostics import KeyPath, Report, did_you_mean, listed
from savflow.core.registry import Json
from savflow.graph.expansion import DraftInput, Expansion
from savflow.kinds.base import Kind, first_column, read_columns
from savflow.steps.format import ColumnEdit, Format

_ACTIONS = {"hide": "hide", "retype": "change_type", "rename": "rename", "fill": "fill"}
_MATCHERS = {"contains": "contain", "starts_with": "start_with", "ends_with": "end_with"}
_PLACES = {"anywhere": "replace", "start": "start_with", "end": "end_with"}
_SORTS = {"asc": "asc", "desc": "dsc"}
# The key that each action needs beside its matcher, then those that it may have.
_ARGUMENTS = {"hide": (), "retype": ("to",), "rename": ("to", "find", "at"), "fill": ("with",)}


class FormatKind(Kind):
    step_types = ("format",)

    def expand(self, spec: Json, expansion: Expansion) -> None:
        report = expansion.report
        edits = [_read_edit(entry, ("edits", index), report) for index, entry in enumerate(spec["edits"])]
        if report.failed:
            return
        step = Format(
            tuple(edit for edit in edits if edit),
            spec.get("header_row"),
            _SORTS.get(spec.get("sort_columns", "")),
            spec["mirror_edits"],
            read_columns(spec.get("columns")),
        )
        expansion.add(step, expansion.input(spec["input"]))

    def recover(self, step: Format, inputs: Sequence[str], schemas: Sequence[Schema]) -> Json:
        return {
            "input": inputs[0],
            **({"header_row": step.header_row} if step.header_row else {}),
            "edits": [_write_edit(edit) for edit in step.edits],
            **({"sort_columns": _our_word(step.sort, _SORTS)} if step.sort else {}),
            "mirror_edits": step.mirrored,
        }

    def draft(self, inputs: Sequence[DraftInput]) -> Json:
        [source] = inputs
        column = first_column(source.schema, "string")
        return {"input": source.reference, "matcher": {"starts_with": column.name}}


def _read_edit(entry: Json, path: KeyPath, report: Report) -> ColumnEdit | None:
    verbs = [key for key in entry if key in _ACTIONS]
    if len(verbs) != 1:
        help = "start each edit with `- ` and one of them"
        report.error("invalid-edit", f"an edit takes exactly one of {listed(_ACTIONS)}", path, help)
        return None
    [verb] = verbs
    arguments = _ARGUMENTS[verb]
    for key in entry:
        if key not in (verb, *arguments):
            report.error("unknown-key", f"`{verb}` takes no `{key}`", (*path, key, ""), "remove it")
    if arguments and arguments[0] not in entry:
        help = f'add it; write empty text as `{arguments[0]}: ""`'
        report.error("missing-key", f"`{verb}` needs `{arguments[0]}`", path, help)
        return None

    matcher, text = "is_empty", ""
    if entry[verb] != "empty":
        [(word, text)] = entry[verb].items()
        matcher = _MATCHERS[word]
    if verb == "rename":
        if not text and "find" not in entry:
            report.error(
                "missing-key", "renaming empty columns needs `find`", path, "add the text to replace"
            )
        place = _PLACES[entry["at"]] if "at" in entry else _usual_place(matcher)
        return ColumnEdit("rename", matcher, text, (entry.get("find", text), entry["to"]), place)
    if verb == "retype" and entry["to"] not in VALUE_TYPES:
        help = did_you_mean(entry["to"], VALUE_TYPES) or f"use one of {listed(VALUE_TYPES)}"
        report.error("invalid-value", f"there is no type `{entry['to']}`", (*path, "to"), help)
    return ColumnEdit(_ACTIONS[verb], matcher, text, tuple(entry[key] for key in arguments))


def _write_edit(edit: ColumnEdit) -> Json:
    verb = _our_word(edit.action, _ACTIONS)
    entry: Json = {verb: {_our_word(edit.matcher, _MATCHERS): edit.text} if edit.text else "empty"}
    if verb != "rename":
        return entry | dict(zip(_ARGUMENTS[verb], edit.params, strict=True))
    find, replacement = edit.params
    if find != edit.text or not edit.text:
        entry["find"] = find
    if edit.place != _usual_place(edit.matcher):
        entry["at"] = _our_word(edit.place, _PLACES)
    return entry | {"to": replacement}


def _usual_place(matcher: str) -> str:
    """A rename replaces the text where its matcher found it."""
    return matcher if matcher in _PLACES.values() else "replace"


def _our_word(savant_word: str, words: dict[str, str]) -> str:
    return next(ours for ours, theirs in words.items() if theirs == savant_word)


KIND = FormatKind()
