"""Constructors of sources, adapters and destinations."""

from __future__ import annotations

import re
from collections.abc import Sequence

from savflow.builders.nodes import NodeDict, listing, meaning_of, node_from, node_of, one_of, refusal, sort_of
from savflow.core.columns import field_id
from savflow.core.registry import Json
from savflow.steps.destination import (
    FILE_CONNECTORS,
    NOT_IN_A_FILE_NAME,
    Destination,
    FileOptions,
    Naming,
)
from savflow.steps.source import Source
from savflow.steps.support.sorting import Sort


def source(
    name: str,
    dataset_id: str,
    connector: str,
    dtype: str | None = None,
    description: str = "",
    observed_schema: Sequence[Json] | None = None,
    row_count: int | None = None,
) -> NodeDict:
    """A dataset, with `dtype="binary"` for documents. `observed_schema` lets its columns be checked."""
    node = node_of(name, Source(name, dataset_id, connector, dtype == "binary"), description)
    node.profile = listing("observed_schema", observed_schema)
    return node


def adapter(name: str, specs: Sequence[Json], passthrough: bool = False, description: str = "") -> NodeDict:
    """Picks, names and types columns. With `passthrough`, the others stay too."""
    settings = {"specs": listing("specs", specs), "passthroughUnmapped": passthrough}
    return node_from("adapter", name, settings, description)


def adapter_specs(schema: Sequence[Json]) -> list[Json]:
    """Each `{"name", "dataType"}` with its `mappedFrom` and `required` filled in."""
    specs: list[Json] = adapter("schema", schema)["config"]["specs"]
    return specs


def destination_csv(
    name: str, file_name: str, sort: Sequence[str] | None = None, description: str = ""
) -> NodeDict:
    """Savant's own CSV download. `sort` is one pair, such as `("Total", "dsc")`."""
    file_name = file_name or name
    step = Destination(name, Naming(file_name), sort=_sort(sort), id=field_id(file_name))
    node = node_of(name, step, description)
    # Savant keeps only the id, which gives a usable name where this one would not be.
    if re.fullmatch(r"(?i)[^{}]+\.csv", file_name) and not re.search(NOT_IN_A_FILE_NAME, file_name):
        node.file_name = file_name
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
    """A workbook or CSV file on a connected system. In the mode `field`, each value names its own."""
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
        raise refusal(f"the mode `field` needs `{argument}_field`", "name the column that holds the names")
    return Naming(column.strip(), per_value=True)


def _sort(pair: Sequence[str] | None) -> Sort:
    return sort_of("sort", [pair] if pair else None)
