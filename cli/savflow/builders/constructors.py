"""The constructors of every step except transforms (`edits.py`) and filters (`conditions.py`)."""

import re
from collections.abc import Mapping, Sequence
from typing import cast

from savflow.builders.nodes import (
    ColumnSpec,
    NewNode,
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
from savflow.core.columns import UNKNOWN, field_id, name_key
from savflow.core.diagnostics import Diagnostic
from savflow.steps.blend import REGIONS
from savflow.steps.deduplicate import Deduplicate
from savflow.steps.destination import (
    FILE_CONNECTORS,
    NOT_IN_A_FILE_NAME,
    Destination,
    FileOptions,
    Naming,
)
from savflow.steps.format import Format
from savflow.steps.fuzzy_match import FuzzyMatch, MatchKey
from savflow.steps.gen_ai import ANSWER, GenAi
from savflow.steps.hierarchy import Hierarchy
from savflow.steps.rollup import Rollup
from savflow.steps.sample import Sample
from savflow.steps.source import Source
from savflow.steps.summarize import Summarize
from savflow.steps.support.aggregates import JOINS, Aggregate, result_type
from savflow.steps.support.providers import FUZZY_MATCH_PROVIDER, PORTABLE
from savflow.steps.support.sorting import Sort
from savflow.steps.vision import Vision

Aggs = Sequence[Sequence[str]]

_EVERY_ROW = "Row"
_PROVIDER = PORTABLE["anthropic"]


def source(
    name: str,
    dataset_id: str,
    connector: str,
    dtype: str | None = None,
    description: str = "",
    observed_schema: Sequence[ColumnSpec] | None = None,
    row_count: int | None = None,
) -> NodeDict:
    """A dataset, with `dtype="binary"` for documents. `observed_schema` lets its columns be checked."""
    node = node_of(name, Source(name, dataset_id, connector, dtype == "binary"), description)
    cast(NewNode, node).profile = listing("observed_schema", observed_schema)
    return node


def adapter(
    name: str, specs: Sequence[ColumnSpec], passthrough: bool = False, description: str = ""
) -> NodeDict:
    """Picks, names and types columns. With `passthrough`, the others stay too."""
    settings = {"specs": listing("specs", specs), "passthroughUnmapped": passthrough}
    return node_from("adapter", name, settings, description)


def adapter_specs(schema: Sequence[ColumnSpec]) -> list[ColumnSpec]:
    """Each `{"name", "dataType"}` with its `mappedFrom` and `required` filled in."""
    specs: list[ColumnSpec] = adapter("schema", schema)["config"]["specs"]
    return specs


def destination_csv(
    name: str, file_name: str, sort: Sequence[str] | None = None, description: str = ""
) -> NodeDict:
    """Savant's own CSV download. `sort` is one pair, such as `("Total", "dsc")`."""
    file_name = file_name or name
    step = Destination(name, Naming(file_name), sort=_sort(sort), id=field_id(file_name))
    node = node_of(name, step, description)
    # Savant stores only the id. If this is not a valid file name, the name is derived from the id.
    if re.fullmatch(r"(?i)[^{}]+\.csv", file_name) and not re.search(NOT_IN_A_FILE_NAME, file_name):
        cast(NewNode, node).file_name = file_name
    return node


def destination_file(
    name: str,
    *,
    connector: str,
    system_id: str,
    folder_link: str,
    file_name: str,
    file_type: str = "EXCEL",
    file_name_mode: str = "static",
    file_name_field: str | None = None,
    tab_name: str | None = None,
    tab_name_mode: str = "static",
    tab_name_field: str | None = None,
    sub_folder_name: str = "",
    sub_folder_name_mode: str = "static",
    sub_folder_name_field: str | None = None,
    top_left_cell: str = "",
    subsequent_mode: str = "replace",
    format_from_template: bool = False,
    sort: Sequence[str] | None = None,
    description: str = "",
) -> NodeDict:
    """A workbook or CSV file on a connected system. The mode `field` takes names from a column."""
    for argument, value in (("system_id", system_id), ("folder_link", folder_link)):
        if not value.strip():
            raise refusal(
                f"the destination `{name}` needs a `{argument}`", "for a download, use `destination_csv`"
            )
    layout = FileOptions(
        meaning_of("file_type", file_type.strip().upper(), {"EXCEL": True, "CSV": False}),
        _naming("tab_name", tab_name, tab_name_mode, tab_name_field),
        _naming("sub_folder_name", sub_folder_name, sub_folder_name_mode, sub_folder_name_field),
        meaning_of("subsequent_mode", subsequent_mode, {"replace": False, "append": True}),
        top_left_cell.strip(),
        bool(format_from_template),
    )
    # Savant adds the ending.
    stem = re.sub(r"(?i)\.xlsx$" if layout.excel else r"(?i)\.csv$", "", file_name.strip())
    file = _naming("file_name", stem, file_name_mode, file_name_field)
    connector = one_of("connector", connector.strip().lower(), FILE_CONNECTORS)
    step = Destination(
        name, file, connector, layout, _sort(sort), system_id.strip(), folder_link.strip(), writes_file=True
    )
    return node_of(name, step, description)


def _naming(argument: str, text: str | None, mode: str, column: str | None) -> Naming:
    if one_of(f"{argument}_mode", mode, ("static", "field")) == "static":
        return Naming((text or "").strip())
    if not column or not column.strip():
        raise refusal(f"the mode `field` needs `{argument}_field`", "name the column that contains the names")
    return Naming(column.strip(), per_value=True)


def _sort(pair: Sequence[str] | None) -> Sort:
    return sort_of("sort", [pair] if pair else None)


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


def _match(entry: Sequence[str]) -> dict[str, object]:
    if isinstance(entry, str) or not 2 <= len(entry) <= 4:
        raise refusal(f"`on` cannot contain {entry!r}", 'write each condition like ("Left ID", "Right ID")')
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
    """Appends its inputs' rows. `fields="match"` keeps only the shared columns, `"all"` every one."""
    settings = {"matchRule": match_rule, "masterIndex": master_index, "fieldsToInclude": fields}
    return node_from("multi_stack", name, settings, description)


def explode_node(name: str, max_small_side_rows: int | None = None, description: str = "") -> NodeDict:
    """Pairs each row of input 0 with every row of the small input 1."""
    return node_from("explode", name, {"maxSmallSideRows": max_small_side_rows}, description)


def summarize(name: str, group_by: Sequence[str], aggs: Aggs, description: str = "") -> NodeDict:
    """One row for each group. Each of `aggs` is `(calc, column, new name[, separator])`."""
    keys = tuple(listing("group_by", group_by))
    aggregates = tuple(_without_group_key(name, aggregate, keys) for aggregate in _aggregates(aggs))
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
            raise refusal(f"`aggs` cannot contain {entry!r}", 'write each like ("SUM", "Amount", "Total")')
        calc, column, name, *separator = entry
        if separator and calc not in JOINS:
            raise refusal(f"`{calc}` takes no separator", "only JOIN_STR and JOIN_STR_DISTINCT do")
        if column == _EVERY_ROW and calc != "COUNT":
            raise refusal(f"`{calc}` cannot take `Row`, which means whole rows", "name a column")
        argument = None if column == _EVERY_ROW else column
        aggregate = Aggregate(name, calc, argument, type=result_type(calc, UNKNOWN))
        aggregates.append(aggregate._replace(separator=separator[0]) if separator else aggregate)
    return tuple(aggregates)


def _without_group_key(title: str, aggregate: Aggregate, keys: Sequence[str]) -> Aggregate:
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
    # Keys imply the mode `onFields`, since in the mode `distinct` Savant may ignore them.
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
    name: str,
    header_row: int | None = None,
    steps: Sequence[Mapping[str, object]] | None = None,
    description: str = "",
) -> NodeDict:
    """Takes the columns' names from a row, counted from 1, and edits the columns that `steps` match."""
    if isinstance(header_row, int) and header_row < 1:
        message = f"`header_row` cannot be {header_row}: Savant counts rows from 1, and refuses any less"
        raise refusal(message, "for the first row of data, write header_row=1")
    given = {"steps": listing("steps", steps)}
    return node_of(name, Format((), header_row), description, given)


def gen_ai(
    name: str,
    prompt: str,
    input_fields: Sequence[str],
    provider_id: str | None = None,
    row_limit: int = 1000,
    description: str = "",
) -> NodeDict:
    """Asks about each row, and adds the reply as the column `gen_ai_output_field()`."""
    step = GenAi(prompt, tuple(listing("input_fields", input_fields)), provider_id or _PROVIDER, row_limit)
    return node_of(name, step, description)


def gen_ai_output_field() -> str:
    """The name of the column that `gen_ai` adds."""
    return ANSWER


def vision(
    name: str, prompt: str, input_field: str, provider_id: str | None = None, description: str = ""
) -> NodeDict:
    """Reads rows out of each document."""
    return node_of(name, Vision(prompt, input_field, provider_id or _PROVIDER), description)


def fuzzy_match(
    name: str,
    lhs_key: str,
    rhs_key: str,
    provider_id: str | None = None,
    show_demo_provider: bool = True,
    description: str = "",
) -> NodeDict:
    """Pairs the rows of two inputs whose texts are alike."""
    provider = provider_id or FUZZY_MATCH_PROVIDER
    step = FuzzyMatch(MatchKey(lhs_key, None), MatchKey(rhs_key, None), provider, bool(show_demo_provider))
    return node_of(name, step, description)


def api_service(
    name: str, url: str, method: str = "GET", result_format: str = "JSON", description: str = ""
) -> NodeDict:
    """Makes one web request for each row. `{{Column}}` in the URL takes the row's value."""
    request = {"url": url, "method": method, "resultFormat": result_format}
    return node_from("apiService", name, {"apiServiceConfig": request}, description)
