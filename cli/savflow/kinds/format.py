"""`kind: format`: takes the names from a row, and edits many columns at once."""

from collections.abc import Mapping, Sequence
from typing import Literal, TypeVar

from savflow.core.columns import SAVANT_TYPES, STRING, Schema
from savflow.core.diagnostics import KeyPath, Report, listed
from savflow.core.positions import KEY
from savflow.core.specs import FormatEditsHideSpec, FormatEditsKeys, FormatEditsSpec, FormatKeys, FormatSpec
from savflow.graph.expansion import DraftInput, Expansion
from savflow.graph.ids import Reference
from savflow.kinds.base import Kind, TemplateValues, first_column, read_columns
from savflow.steps.format import ColumnEdit, Format

_Verb = Literal["hide", "retype", "rename", "fill"]
_Matcher = Literal["contains", "starts_with", "ends_with"]
_WordT = TypeVar("_WordT", bound=str)

# Our words, with Savant's for each.
_ACTIONS: dict[_Verb, str] = {"hide": "hide", "retype": "change_type", "rename": "rename", "fill": "fill"}
_MATCHERS: dict[_Matcher, str] = {"contains": "contain", "starts_with": "start_with", "ends_with": "end_with"}
_PLACES = {"anywhere": "replace", "start": "start_with", "end": "end_with"}
_SORTS = {"asc": "asc", "desc": "dsc"}
# The key that each action needs beside its matcher, then those that it may have.
_ARGUMENTS = {"hide": (), "retype": ("to",), "rename": ("to", "find", "at"), "fill": ("with",)}


class FormatKind(Kind[FormatSpec, Format]):
    step_types = ("format",)

    def expand(self, spec: FormatSpec, expansion: Expansion) -> None:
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

    def recover(self, step: Format, inputs: Sequence[Reference], schemas: Sequence[Schema]) -> FormatKeys:
        keys: FormatKeys = {"input": inputs[0]}
        if step.header_row:
            keys["header_row"] = step.header_row
        keys["edits"] = [_write_edit(edit) for edit in step.edits]
        if step.sort:
            keys["sort_columns"] = _our_word(step.sort, _SORTS)
        return keys | {"mirror_edits": step.mirrored}

    def draft(self, inputs: Sequence[DraftInput]) -> TemplateValues:
        [source] = inputs
        column = first_column(source.schema, STRING)
        return {"input": source.reference, "matcher": {"starts_with": column.name}}


def _read_edit(entry: FormatEditsSpec, path: KeyPath, report: Report) -> ColumnEdit | None:
    verbs = [verb for verb in _ACTIONS if verb in entry]
    if len(verbs) != 1:
        help = "start each edit with `- ` and one of them"
        report.error("invalid-edit", f"an edit takes exactly one of {listed(_ACTIONS)}", path, help)
        return None
    [verb] = verbs
    arguments = _ARGUMENTS[verb]
    for key in entry:
        if key not in (verb, *arguments):
            report.error("unknown-key", f"`{verb}` takes no `{key}`", (*path, key, KEY), "remove it")
    if arguments and arguments[0] not in entry:
        help = f'add it; write empty text as `{arguments[0]}: ""`'
        report.error("missing-key", f"`{verb}` needs `{arguments[0]}`", path, help)
        return None

    matcher, text = "is_empty", ""
    if isinstance(matching := entry[verb], dict):
        [(matcher, text)] = [
            (theirs, matching[ours]) for ours, theirs in _MATCHERS.items() if ours in matching
        ]
    if verb == "rename":
        if not text and "find" not in entry:
            report.error(
                "missing-key", "renaming empty columns needs `find`", path, "add the text to replace"
            )
        place = _PLACES[entry["at"]] if "at" in entry else _usual_place(matcher)
        return ColumnEdit("rename", matcher, text, (entry.get("find", text), entry["to"]), place)
    if verb == "retype" and entry["to"].startswith("decimal"):
        help = "declare it in the source, or `retype` the column in a transform"
        report.error("invalid-value", "Savant's Format step cannot make a decimal", (*path, "to"), help)
    elif verb == "retype" and entry["to"] not in SAVANT_TYPES:
        message, help = f"there is no type `{entry['to']}`", f"use one of {listed(SAVANT_TYPES)}"
        report.unknown("invalid-value", message, entry["to"], SAVANT_TYPES, help, (*path, "to"))
    params = () if verb == "hide" else (entry["to"] if verb == "retype" else entry["with"],)
    return ColumnEdit(_ACTIONS[verb], matcher, text, params)


def _write_edit(edit: ColumnEdit) -> FormatEditsKeys:
    verb = _our_word(edit.action, _ACTIONS)
    matching: FormatEditsHideSpec = {}
    if edit.text:
        matching[_our_word(edit.matcher, _MATCHERS)] = edit.text
    entry: FormatEditsKeys = {}
    entry[verb] = matching or "empty"
    if verb == "fill":
        [entry["with"]] = edit.params
    elif verb == "retype":
        [entry["to"]] = edit.params
    elif verb == "rename":
        find, replacement = edit.params
        if find != edit.text or not edit.text:
            entry["find"] = find
        if edit.place != _usual_place(edit.matcher):
            entry["at"] = _our_word(edit.place, _PLACES)
        entry["to"] = replacement
    return entry


def _usual_place(matcher: str) -> str:
    """A rename replaces the text where its matcher found it."""
    return matcher if matcher in _PLACES.values() else "replace"


def _our_word(savant_word: str, words: Mapping[_WordT, str]) -> _WordT:
    return next(ours for ours, theirs in words.items() if theirs == savant_word)


KIND = FormatKind()
