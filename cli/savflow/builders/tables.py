"""Constructors of the steps that join, total and reshape tables."""

from __future__ import annotations

from collections.abc import Sequence

from savflow.builders.nodes import (
    NodeDict,
    Sorts,
    listing,
    meaning_of,
    node_from,
    node_of,
    one_of,
    read_step,
    refusal,
    sort_of,
    warn,
)
from savflow.core.columns import name_key
from savflow.core.diagnostics import Diagnostic
from savflow.core.registry import Json
from savflow.steps.blend import REGIONS
from savflow.steps.deduplicate import Deduplicate
from savflow.steps.format import Format
from savflow.steps.hierarchy import Hierarchy
from savflow.steps.rollup import Rollup
from savflow.steps.sample import Sample
from savflow.steps.summarize import Summarize
from savflow.steps.support.aggregates import JOINS, Aggregate, result_type

Aggs = Sequence[Sequence[str]]

_EVERY_ROW = "Row"


def blend(
    name: str,
    on: Sequence[Sequence[str]],
    join: str = "inner",
    joiner: str = "and",
    left_unmatched: bool = False,
    right_unmatched: bool = False,
    description: str = "",
) -> NodeDict:
    """Joins two inputs. Each of `on` is `(left column, right column[, op[, type]])`."""
    matches = [_match(entry) for entry in listing("on", on)]
    settings = {"on": matches, "joiner": joiner, "regions": list(meaning_of("join", join, REGIONS))}
    flags = {"useLeftUnmatch": bool(left_unmatched), "useRightUnmatch": bool(right_unmatched)}
    return node_of(name, read_step("blend", name, settings), description, flags)


def _match(entry: Sequence[str]) -> Json:
    if isinstance(entry, str) or not 2 <= len(entry) <= 4:
        raise refusal(f"`on` cannot hold {entry!r}", 'write each condition like ("Left ID", "Right ID")')
    left, right, op, data_type = (*entry, *("eq", "string")[len(entry) - 2 :])
    typed = {"dataType": data_type}
    return {"op": op, "lhs": left, "rhs": right, "lhsMetadata": typed, "rhsMetadata": typed}


def multi_stack(
    name: str,
    inputs: int = 2,
    match_rule: str = "by_name",
    master_index: int = 1,
    fields: str = "match",
    description: str = "",
) -> NodeDict:
    """Appends all that is wired to it. `fields="match"` keeps only the shared columns, `"all"` every one."""
    settings = {"matchRule": match_rule, "masterIndex": master_index, "fieldsToInclude": fields}
    return node_from("multi_stack", name, settings, description)


def explode_node(name: str, max_small_side_rows: int | None = None, description: str = "") -> NodeDict:
    """Pairs each row of input 0 with every row of the small input 1."""
    return node_from("explode", name, {"maxSmallSideRows": max_small_side_rows}, description)


def summarize(name: str, group_by: Sequence[str], aggs: Aggs, description: str = "") -> NodeDict:
    """One row for each group. Each of `aggs` is `(calc, column, new name[, separator])`."""
    keys = tuple(listing("group_by", group_by))
    aggregates = tuple(_ungrouped(name, aggregate, keys) for aggregate in _aggregates(aggs))
    return node_of(name, Summarize(keys, aggregates, ()), description)


def rollup(
    name: str,
    date_col: str,
    group_by: Sequence[str],
    aggs: Aggs,
    periodicity: str = "day",
    description: str = "",
) -> NodeDict:
    """One row for each period and group."""
    step = Rollup(date_col, periodicity, tuple(listing("group_by", group_by)), _aggregates(aggs))
    return node_of(name, step, description)


def hierarchy(name: str, id_field: str, parent_id_field: str, aggs: Aggs, description: str = "") -> NodeDict:
    """Aggregates along each row's chain of parents."""
    return node_of(name, Hierarchy(id_field, parent_id_field, _aggregates(aggs)), description)


def _aggregates(aggs: Aggs) -> tuple[Aggregate, ...]:
    aggregates = []
    for entry in listing("aggs", aggs):
        if isinstance(entry, str) or len(entry) not in (3, 4):
            raise refusal(f"`aggs` cannot hold {entry!r}", 'write each like ("SUM", "Amount", "Total")')
        calc, column, name, *separator = entry
        if separator and calc not in JOINS:
            raise refusal(f"`{calc}` takes no separator", "only JOIN_STR and JOIN_STR_DISTINCT do")
        if column == _EVERY_ROW and calc != "COUNT":
            raise refusal(f"`{calc}` cannot take `Row`, which stands for whole rows", "name a column")
        argument = None if column == _EVERY_ROW else column
        aggregate = Aggregate(name, calc, argument, type=result_type(calc, "unknown"))
        aggregates.append(aggregate._replace(separator=separator[0]) if separator else aggregate)
    return tuple(aggregates)


def _ungrouped(title: str, aggregate: Aggregate, keys: Sequence[str]) -> Aggregate:
    """Savant's canvas erases a column that is both grouped by and aggregated."""
    if aggregate.column is None or name_key(aggregate.column) not in map(name_key, keys):
        return aggregate
    message = f"`{aggregate.column}` is both grouped by and aggregated"
    if aggregate.calc != "COUNT":
        raise refusal(message, "aggregate a copy of the column, made in a Transform", "key-aggregated")
    message += f", so `{aggregate.name}` counts rows, blank ones too"
    warn(Diagnostic("warning", "key-aggregated", message, 'write ("COUNT", "Row", …)', title=title))
    return aggregate._replace(column=None)


def deduplicate(
    name: str,
    fields: Sequence[str] | None = None,
    sorts: Sorts | None = None,
    mode: str = "distinct",
    description: str = "",
) -> NodeDict:
    """Keeps the first row for each value of `fields`; with none, of the whole row."""
    keys = tuple(listing("fields", fields))
    if one_of("mode", mode, ("distinct", "onFields")) == "onFields" and not keys:
        raise refusal("the mode `onFields` needs `fields`", "name the columns that identify a row")
    # Keys always count: in the mode `distinct`, Savant may ignore them.
    return node_of(name, Deduplicate(keys, sort_of("sorts", sorts)), description)


def sample_top(
    name: str,
    n: int,
    sorts: Sorts | None = None,
    group_by: Sequence[str] | None = None,
    description: str = "",
) -> NodeDict:
    """The first `n` rows, of each group if there are any."""
    step = Sample(n, tuple(listing("group_by", group_by)), sort_of("sorts", sorts))
    return node_of(name, step, description)


def pivot(
    name: str, pivot_field: str, value_field: str, calc: str = "AVG", description: str = ""
) -> NodeDict:
    """Makes a column of each value of `pivot_field`. Its cells are averages unless `calc` says otherwise."""
    settings = {"pivotField": pivot_field, "valueField": value_field, "aggregation": {"calc": calc}}
    return node_from("pivot", name, settings, description)


def unpivot(
    name: str,
    name_field: str,
    value_field: str,
    selected_fields: Sequence[str],
    mode: str = "unpivot",
    description: str = "",
) -> NodeDict:
    """Turns the selected columns into rows, or with `mode="keep"` all the others."""
    selected = listing("selected_fields", selected_fields)
    settings = {"mode": mode, "nameField": name_field, "valueField": value_field, "selectedFields": selected}
    return node_from("unpivot", name, settings, description)


def split_node(
    name: str,
    input_field: str,
    separator: str,
    mode: str = "rows",
    trim: bool = True,
    keep_input: bool = True,
    description: str = "",
) -> NodeDict:
    """Splits a text column into `rows` or `columns`."""
    settings = {"inputField": input_field, "separator": separator, "mode": mode}
    return node_from("split", name, settings | {"trim": trim, "keepInputField": keep_input}, description)


def json_node(
    name: str, mode: str, input_field: str, keep_input: bool = False, description: str = ""
) -> NodeDict:
    """Makes columns of an object's keys (`flatten`), or rows of an array's elements (`explode`)."""
    settings = {"mode": mode, "inputField": input_field, "keepInputField": keep_input}
    return node_from("json", name, settings, description)


def xml_node(
    name: str,
    mode: str,
    input_field: str,
    path: str | None = None,
    unwrap_tag: bool = True,
    process_ns: bool = False,
    description: str = "",
) -> NodeDict:
    """Reads XML text. `mode` is SELECT, which needs `path`, EXTRACT or TO_JSON."""
    settings = {"mode": mode, "inputField": input_field, "path": path}
    return node_from("xml", name, settings | {"unwrapTag": unwrap_tag, "processNs": process_ns}, description)


def format_node(
    name: str, header_row: int | None = None, steps: Sequence[Json] | None = None, description: str = ""
) -> NodeDict:
    """Takes the columns' names from a row, counted from 1, and edits the columns that `steps` match."""
    if isinstance(header_row, int) and header_row < 1:
        message = f"`header_row` cannot be {header_row}: Savant counts rows from 1, and refuses any less"
        raise refusal(message, "for the first row of data, write header_row=1")
    given = {"steps": listing("steps", steps)}
    return node_of(name, Format((), header_row), description, given)
