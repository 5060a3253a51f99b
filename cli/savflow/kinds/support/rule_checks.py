"""The checks of a rule. Each is read from its entry, and then gives the rows that fail it."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from savflow.core.columns import NUMERIC, OPEN, TEMPORAL, Column, DataType, Schema
from savflow.core.diagnostics import KeyPath, Report, counted
from savflow.core.registry import Json
from savflow.formula import literal
from savflow.graph.model import Stream, split_reference
from savflow.kinds.base import unused_name
from savflow.kinds.profile import Profiled
from savflow.kinds.support.assembly import Assembly, condition, formula_column
from savflow.kinds.support.values import parameter_or_text, typed_text, value_formula, value_hint
from savflow.kinds.support.worksheet import Name, plain_names
from savflow.steps.blend import Blend, JoinCondition
from savflow.steps.edit import Calculate, Edit, Rename
from savflow.steps.filter import Filter
from savflow.steps.stack import Stack
from savflow.steps.summarize import Summarize
from savflow.steps.support.aggregates import Aggregate

_NO_VALUE = literal("no value")


class Failure(NamedTuple):
    """Which rows fail a check, and what to say of each: a condition, and a formula for text."""

    rows: Stream
    where: str | None  # None: all of them, as the user's own query gave them
    problem: str


class Check(NamedTuple):
    label: str
    failure: Callable[[], Failure]  # adds steps, so it waits until no check has a mistake


class CheckContext(NamedTuple):
    """What a check is read against. `path` leads to its entry."""

    assembly: Assembly
    reference: str
    rows: Stream
    path: KeyPath

    @property
    def report(self) -> Report:
        return self.assembly.expansion.report

    def columns(self, names: str | Sequence[str], types: Sequence[DataType] = ()) -> list[Column]:
        names = [names] if isinstance(names, str) else names
        return list(dict.fromkeys(formula_column(n, self.rows.schema, self.report, types) for n in names))


def violations(assembly: Assembly, checks: Sequence[Check], part: str = "") -> Stream:
    """A row for each failure of each check: `Check`, `Problem`, and the row's own columns."""
    failures = [check.failure() for check in checks]
    taken = Schema(column for failure in failures for column in failure.rows.schema)
    heading = unused_name("Check", taken), unused_name("Problem", taken)
    labelled = []
    for check, (rows, where, problem) in zip(checks, failures, strict=True):
        rows = assembly.add("find failures", Filter(where), rows) if where else rows
        edits = Calculate(heading[0], literal(str(check.label))), Calculate(heading[1], problem)
        step = Edit(edits, tuple(assembly.working_columns(rows) if where else ()), heading)
        labelled.append(assembly.add(part if len(checks) == 1 else "name the check", step, rows))
    return labelled[0] if len(checks) == 1 else assembly.add(part, Stack(), *labelled)


def not_null(entry: Json, subject: CheckContext) -> Check:
    columns = subject.columns(entry["not_null"])
    parts = [f'IF({_blank([column])}, {literal(f"{column.name!s}, ")}, "")' for column in columns]
    problem = f'REGEX_REPLACE(CONCAT("no value in ", {", ".join(parts)}), ", $", "")'
    return _on_rows(f"not null: {_names(columns)}", subject, _blank(columns), problem)


def unique(entry: Json, subject: CheckContext) -> Check:
    columns = subject.columns(entry["unique"])

    def failure() -> Failure:
        assembly = subject.assembly
        sheet = assembly.sheet()
        repeats = sheet.window("Repeats", "COUNT", None, [column.name for column in columns])
        rows = assembly.calculate("count repeats", sheet, subject.rows)
        problem = f'CONCAT(TO_TEXT({repeats}), " rows have this key")'
        return Failure(rows, *_minding_blanks(entry, columns, f"{repeats} > 1", problem))

    return Check(f"unique: {_names(columns)}", failure)


def in_range(entry: Json, subject: CheckContext) -> Check:
    [column] = subject.columns(entry["range"], (*NUMERIC, *TEMPORAL))
    limits = _limits(entry, column, subject)
    tests = _minding_blanks(entry, [column], limits.broken, limits.problem)
    return _on_rows(f"range: {column.name!s} {limits.words}", subject, *tests)


def accepted_values(entry: Json, subject: CheckContext) -> Check:
    [column] = subject.columns(entry["accepted_values"])
    # A column that only the data can type is compared as text.
    value = f"TO_TEXT({column.name})" if column.type == "unknown" else f"{column.name}"
    data_type: DataType = "string" if column.type == "unknown" else column.type
    accepted = [
        _value(typed_text(typed), data_type, (*subject.path, "values", index), subject.report)
        for index, typed in enumerate(entry["values"])
    ]
    where = " AND ".join(f"{value} != {each}" for each in dict.fromkeys(accepted))
    tests = _minding_blanks(entry, [column], where, literal("not an accepted value"))
    return _on_rows(f"accepted values: {column.name!s}", subject, *tests)


def holds(entry: Json, subject: CheckContext) -> Check:
    test = condition(entry["formula"], subject.rows.schema, subject.report)
    where = f"{test} IS FALSE" if entry.get("allow_null") else f"{test} IS NOT TRUE"
    problem = f'IF({test} IS NULL, {_NO_VALUE}, "not met")'
    return _on_rows(f"formula: {' '.join(entry['formula'].split())}", subject, where, problem)


def row_count(entry: Json, subject: CheckContext) -> Check:
    # An empty input is the likeliest fault of all, so it passes only where `min: 0` says so.
    bounds = {"min": 1} | entry["row_count"]
    if "min" not in entry["row_count"] and bounds.get("max") == 0:
        del bounds["min"]
    count = Name(f"{subject.assembly.prefix}Rows")
    limits = _limits(bounds, Column(count, "integer"), subject._replace(path=(*subject.path, "row_count")))

    def failure() -> Failure:
        step = Summarize((), (Aggregate(str(count), "COUNT"),))
        rows = subject.assembly.add("count rows", step, subject.rows)
        return Failure(rows, limits.broken, f'CONCAT("the row count is ", TO_TEXT({count}))')

    return Check(f"row count: {limits.words}", failure)


def freshness(entry: Json, subject: CheckContext) -> Check:
    [column] = subject.columns(entry["freshness"], TEMPORAL)
    digits, unit = re.split(r"(?<=\d) ?(?=[dh])", entry["max_age"])

    def failure() -> Failure:
        assembly = subject.assembly
        latest = Name(f"{assembly.prefix}Latest")
        step = Summarize((), (Aggregate(str(latest), "MAX", str(column.name)),))
        stale = f'DATE_DIFF(TODAY(), {latest}, "day") > {int(digits)}'
        if unit.startswith("h"):
            stale = f"{latest} < NOW() - INTERVAL {int(digits)} HOUR"
        problem = f'COALESCE(CONCAT("the latest is ", TO_TEXT({latest})), {_NO_VALUE})'
        rows = assembly.add("find the latest", step, subject.rows)
        return Failure(rows, f"{latest} IS NULL OR {stale}", problem)

    age = counted(int(digits), "hour" if unit.startswith("h") else "day")
    return Check(f"freshness: {column.name!s} within {age}", failure)


def relationship(entry: Json, subject: CheckContext) -> Check:
    reference, report = entry["relationship"], subject.report
    other = subject.assembly.expansion.input(reference)
    pairs = [(key, key) if isinstance(key, str) else (key["left"], key["right"]) for key in entry["on"]]
    columns, targets = [], []
    for left, right in pairs:
        columns.append(formula_column(left, subject.rows.schema, report))
        # One misspelt name is one mistake, though neither side has it.
        there = OPEN if left is right and not subject.rows.schema.find(left) else other.schema
        targets.append(formula_column(right, there.of_node(reference), report))
        if len({columns[-1].type, targets[-1].type} - {"unknown"}) > 1:
            message = f"`{left}` is of type {columns[-1].type}, but {targets[-1].type} in `{reference}`"
            report.error("join-key-types", message, right, "give both one type, in a source or transform")

    def failure() -> Failure:
        assembly = subject.assembly
        names = plain_names(target.name for target in targets)
        keys = {name: f"{assembly.prefix}Key {number}" for number, name in enumerate(names, start=1)}
        found = Name(f"{assembly.prefix}Matches")
        known = assembly.add("list known keys", Summarize(names, (Aggregate(str(found), "COUNT"),)), other)
        known = assembly.add("name known keys", Edit(tuple(Rename(*pair) for pair in keys.items())), known)
        on = tuple(
            JoinCondition(str(one.name), keys[two.name]) for one, two in zip(columns, targets, strict=True)
        )
        rows = assembly.add("look up keys", Blend(on, "left"), subject.rows, known)
        problem = literal(f"not in {reference}")
        return Failure(rows, *_minding_blanks(entry, columns, f"{found} IS NULL", problem))

    return Check(f"relationship: {_names(columns)} in {reference}", failure)


def assertion(entry: Json, subject: CheckContext) -> Check:
    from savflow.sql import add_query

    references = [subject.reference, *entry.get("inputs", [])]
    part = f"query {int(subject.path[-1]) + 1}"
    # Lowering it is how its mistakes are found, so its steps cannot wait.
    rows = add_query(subject.assembly.expansion, entry["sql"], references, part) or subject.rows
    # Most rules run only here. Where one must reach Savant as an upload, `build` says so.
    subject.report.findings[:] = [
        finding
        for finding in subject.report.findings
        if finding.code != "local-sql" and (finding.code, finding.at) != ("unused-input", subject.reference)
    ]
    return Check(f"sql: {part}", lambda: Failure(rows, None, literal("returned by the query")))


def threshold(entry: Json, subject: CheckContext) -> Check:
    report, metric, name = subject.report, entry["metric"], entry.get("column")
    profiled = subject.assembly.expansion.shared_by(subject.reference)
    if isinstance(profiled, Profiled):
        name = profiled.require(name, metric, report)
    elif not subject.rows.schema.broken:
        node = split_reference(subject.reference)[0]
        help = f"make one with `savflow draft profile NAME --input {node}`, and name it as `input`"
        report.error("invalid-check", f"`metric` tests a profile, and `{node}` is not one", metric, help)
    value = Column(Name("value"), "number")
    limits = _limits(entry, value, subject)
    where, problem = _minding_blanks(entry, [value], limits.broken, limits.problem)
    about = f"`metric` = {literal(str(metric))}" + (f" AND `column_name` = {literal(name)}" if name else "")
    label = f"{metric}: {name} {limits.words}" if name else f"{metric}: {limits.words}"
    return _on_rows(label, subject, f"{about} AND ({where})", problem)


def _on_rows(label: str, subject: CheckContext, where: str, problem: str) -> Check:
    return Check(label, lambda: Failure(subject.rows, where, problem))


def _names(columns: Sequence[Column]) -> str:
    return ", ".join(column.name for column in columns)


def _blank(columns: Sequence[Column]) -> str:
    """Empty text counts, since Savant may read a blank cell as that."""
    return " OR ".join(f"IS_EMPTY({n})" if type_ == "string" else f"{n} IS NULL" for n, type_ in columns)


def _minding_blanks(entry: Json, columns: Sequence[Column], where: str, problem: str) -> tuple[str, str]:
    """A test of a null is null, which a filter would take for a pass."""
    blank = _blank(columns)
    if entry.get("allow_null"):
        return f"NOT ({blank}) AND ({where})", problem
    return f"{blank} OR ({where})", f"CASE WHEN {blank} THEN {_NO_VALUE} ELSE {problem} END"


class _Limits(NamedTuple):
    broken: str
    problem: str
    words: str


def _limits(entry: Json, column: Column, subject: CheckContext) -> _Limits:
    """An entry's `min` and `max`, both of which pass."""
    report = subject.report
    texts = {
        key: parameter_or_text(entry[key], (*subject.path, key), report)
        for key in ("min", "max")
        if key in entry
    }
    if not texts:
        report.error("invalid-check", "the check has no limit", subject.path, "add `min`, `max` or both")
    tests, problems, values = [], [], {}
    for key, text in texts.items():
        if text is None:
            continue
        data_type = _limit_type(text, column.type)
        values[key] = limit = _value(text, data_type, (*subject.path, key), report)
        # A day as the limit of a datetime takes in all of that day.
        by_day = data_type == "date" and column.type != "date"
        value = f"TO_DATE({column.name})" if by_day else f"{column.name}"
        tests.append(f"{value} {'<' if key == 'min' else '>'} {limit}")
        problems.append(literal(f"{'below' if key == 'min' else 'above'} {text}"))
    if len(values) == 2 and all(values.values()) and _is_reversed(str(texts["min"]), str(texts["max"])):
        message = f"`min` is {texts['min']} and `max` is {texts['max']}, so nothing can pass"
        report.error("invalid-check", message, (*subject.path, "max"), "swap them")
    problem = f"IF({tests[0]}, {', '.join(problems)})" if len(tests) == 2 else "".join(problems)
    words = {"min": "at least", "max": "at most"}
    return _Limits(" OR ".join(tests), problem, ", ".join(f"{words[k]} {text}" for k, text in texts.items()))


def _is_reversed(least: str, most: str) -> bool:
    try:
        return float(least) > float(most)
    except ValueError:
        return least[:10] > most[:10]


def _limit_type(text: str, column: DataType) -> DataType:
    if column in TEMPORAL or (column == "unknown" and re.match(r"\d{4}-\d\d-", text)):
        return "datetime" if ":" in text else "date"
    return "integer" if value_formula(text, "integer") else "number"


def _value(text: str, data_type: DataType, path: KeyPath, report: Report) -> str:
    value = value_formula(text, data_type)
    if value is None:
        report.error("invalid-value", f"`{text}` is not of the type {data_type}", path, value_hint(data_type))
    return value or ""
