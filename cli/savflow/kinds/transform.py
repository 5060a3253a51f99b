"""`kind: transform`: changes to columns, in order, or a SQL query."""

import typing
from collections.abc import Sequence
from contextlib import suppress

from savflow.core.columns import FRACTIONAL, INTEGER, NUMERIC, STRING, Schema
from savflow.core.diagnostics import Report, listed
from savflow.core.positions import KEY
from savflow.core.specs import TransformEditsKeys, TransformEditsSpec, TransformKeys, TransformSpec
from savflow.core.type_names import read_type
from savflow.formula import Formula, FormulaError, fn, lit, literal, show
from savflow.formula.printer import plain_name
from savflow.formula.tree import Literal
from savflow.graph.expansion import DraftInput, Expansion
from savflow.graph.ids import Reference
from savflow.kinds.base import Kind, TemplateValues, first_column, read_sort, unused_name, write_sort
from savflow.kinds.support.aggregates import Calculation, read_call, write_call
from savflow.kinds.support.values import typed_text, typed_value, value_hint
from savflow.sql import add_query, draft_query
from savflow.steps.edit import Calculate, Edit, Entry, Rename, retype, retyped_to
from savflow.steps.support import windows
from savflow.steps.support.windows import Window

_Action = typing.Literal["add", "replace", "rename", "retype"]

# What an edit does and where its values come from, each with the other keys that go with it.
_ACTIONS: dict[_Action, tuple[str, ...]] = {
    "add": (),
    "replace": ("to",),
    "rename": ("to",),
    "retype": ("to",),
}
_SOURCES = {
    "formula": ("savant_type",),
    "value": ("type", "savant_type"),
    "window": ("partition_by", "sort", "savant_type"),
}
_MISPLACED = {
    "type": "to convert a result, wrap it in a function such as `TO_NUMBER`, or add a `retype` edit",
    "sort": "it goes with `window`",
    "partition_by": "it goes with `window`",
    **dict.fromkeys(_SOURCES, "to rename a column and change its values at once, use `replace` with `to`"),
}


class TransformKind(Kind[TransformSpec, Edit]):
    reference_keys = ("input", "inputs")
    step_types = ("edit",)

    def expand(self, spec: TransformSpec, expansion: Expansion) -> None:
        report = expansion.report
        if not _has_one_form(spec, report):
            return
        if "sql" in spec:
            add_query(expansion, spec["sql"], self.references(spec))
            return
        edits = []
        for number, entry in enumerate(spec["edits"]):
            with report.within("edits", number):
                edits.append(_read_edit(entry, report))
        if None in edits:
            return
        keep = tuple(spec["keep"]) if "keep" in spec else None
        for key in ("drop", "order"):
            if keep and spec[key]:
                message = (
                    f"`keep` already says which columns stay and in what order, so `{key}` cannot go with it"
                )
                report.error("invalid-value", message, (key,), "use one of them")
        step = Edit(tuple(filter(None, edits)), tuple(spec["drop"]), tuple(spec["order"]), keep)
        expansion.add(step, expansion.input(spec["input"]))

    def recover(self, step: Edit, inputs: Sequence[Reference], schemas: Sequence[Schema]) -> TransformKeys:
        keys: TransformKeys = {"input": inputs[0], "edits": [_written(entry) for entry in step.edits]}
        if step.drop and step.order and _same_as_keep(step, schemas):
            return keys | {"keep": list(step.order)}
        return keys | {"drop": list(step.drop), "order": list(step.order)}

    def draft(self, inputs: Sequence[DraftInput]) -> TemplateValues:
        source = inputs[0]
        column = first_column(source.schema, *FRACTIONAL, INTEGER, STRING)
        name, formula = "New Column", lit(1)
        if "`" not in column.name and column.type in NUMERIC:
            name, formula = f"Absolute {column.name}", fn.abs(plain_name(column.name))
        elif "`" not in column.name and column.type == STRING:
            name, formula = f"{column.name} Key", fn.upper(fn.trim(plain_name(column.name)))
        edits = [{"add": unused_name(name, source.schema), "formula": show(formula)}]
        as_edits = {"input": source.reference, "edits": edits, "columns": [column.name]}
        return {**as_edits, **draft_query(inputs)}


def _has_one_form(spec: TransformSpec, report: Report) -> bool:
    """A transform is written either as `input` with edits, or as `inputs` with `sql`."""
    if "sql" in spec:
        for key in ("edits", "drop", "keep", "order"):
            if spec.get(key):
                help = "do it in the query, or in a transform after this one"
                report.error("invalid-value", f"`{key}` does not go with `sql`", (key, KEY), help)
    elif "inputs" in spec:
        help = "add the query, or name one node under `input` and give it `edits`"
        report.error("missing-key", "`inputs` goes with `sql`, which is missing", ("inputs", KEY), help)
    elif "input" not in spec:
        report.error("missing-key", "`input` is missing", help="name the node that it reads")
    return not report.failed


def _read_edit(entry: TransformEditsSpec, report: Report) -> Entry | None:
    actions = [action for action in _ACTIONS if action in entry]
    if len(actions) != 1:
        help = "start each edit with `- `" if actions else "name the column with one of them"
        report.error("invalid-edit", f"an edit has one of {listed(_ACTIONS)}", help=help)
        return None
    [action] = actions
    column = entry[action]
    name = column if action in ("add", "retype") else entry.get("to", column)
    replaces = None if action == "add" else column
    source = _source(entry, action, report)
    if source == "to":
        return Rename(column, name) if action == "rename" else _read_retype(column, entry["to"], report)
    label = entry.get("savant_type")
    if source == "formula":
        return Calculate(name, entry["formula"], replaces, label)
    if source == "value":
        if value := typed_value(entry["value"], entry.get("type")):
            return Calculate(name, value, replaces, label)
        message = f"`{typed_text(entry['value'])}` cannot be read as {entry['type']}"
        report.error("invalid-value", message, ("value",), value_hint(entry["type"]))
    if source == "window":
        with report.within("window"):
            call = read_call(entry["window"], windows.CALCS, report)
        scope = tuple(entry.get("partition_by", ())), read_sort(entry.get("sort", ()))
        options = call.number, call.separator
        return Window(name, call.calc, call.column, *scope, *options, replaces, label, call.typed_at)
    return Calculate(name, "", replaces)


def _source(entry: TransformEditsSpec, action: _Action, report: Report) -> str | None:
    """The key that says what the column becomes. Reports keys that are missing or do not belong."""
    choices = _SOURCES if action in ("add", "replace") else {"to": ()}
    given = [key for key in entry if key in choices]
    if len(given) != 1:
        needed = f"one of {listed(choices)}" if len(choices) > 1 else "`to`"
        help = "write it like `{retype: Days, to: number}`" if action == "retype" else None
        report.error("invalid-edit", f"`{action}` needs {needed}", (action,), help)
        return None
    allowed = (action, *given, *_ACTIONS[action], *choices[given[0]])
    for key in entry:
        if key not in allowed:
            message = f"`{key}` does not go with `{action}` and `{given[0]}`"
            report.error("invalid-edit", message, (key, KEY), _MISPLACED.get(key, "remove it"))
    return given[0]


def _read_retype(column: str, to: str, report: Report) -> Entry:
    if "`" in column:
        message = "Savant cannot retype a column whose name holds a backtick"
        report.error("invalid-value", message, ("retype",), "give it its type in its source")
        return Calculate(column, "", column)
    data_type = read_type(to, report, ("to",))
    return retype(column, data_type) if data_type else Calculate(column, "", column)


def _written(entry: Entry) -> TransformEditsKeys:
    if isinstance(entry, Rename):
        return {"rename": entry.replaces, "to": entry.name}
    written: TransformEditsKeys = (
        {"add": entry.name} if entry.replaces is None else {"replace": entry.replaces}
    )
    if entry.replaces not in (None, entry.name):
        written["to"] = entry.name
    if isinstance(entry, Window):
        written["window"] = write_call(Calculation(entry.calc, entry.column, entry.separator, entry.number))
        if entry.partition_by:
            written["partition_by"] = list(entry.partition_by)
        if entry.sort:
            written["sort"] = write_sort(entry.sort)
    elif (to := retyped_to(entry)) and not entry.label:
        return {"retype": entry.name, "to": to}
    else:
        written |= _formula_or_value(Formula.of(entry.formula))
    return written | {"savant_type": entry.label} if entry.label else written


def _formula_or_value(formula: Formula) -> TransformEditsKeys:
    with suppress(FormulaError):
        value = formula.tree.value if isinstance(formula.tree, Literal) else None
        if value is not None and literal(value) == formula.readable:
            return {"value": value}
    return {"formula": formula.readable}


def _same_as_keep(step: Edit, schemas: Sequence[Schema]) -> bool:
    if schemas[0].open:
        return False
    kept = Edit(step.edits, keep=step.order).check(schemas, Report(savant_file=True)).step
    return isinstance(kept, Edit) and kept.drop == step.drop


KIND = TransformKind()
