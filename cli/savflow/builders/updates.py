"""Gives an existing node new settings. Each helper returns a copy, with its id, wiring and place kept."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy

from savflow.builders import conditions as filters
from savflow.builders import edits, services, tables
from savflow.builders.nodes import Sorts, refusal
from savflow.builders.tables import Aggs
from savflow.core.columns import name_key
from savflow.core.registry import Json
from savflow.steps import STEP_TYPES, step_class


def update_config(
    existing: Json, config: Json, name: str | None = None, description: str | None = None
) -> Json:
    """Lays `config` over the node's own, one level deep. A branch that is switched on stays on."""
    savant_type, before = _type_of(existing), existing["config"]
    flags = step_class(savant_type).branch_flags.values() if savant_type in STEP_TYPES else ()
    updated = deepcopy(existing)
    updated["config"] |= deepcopy(config) | {flag: True for flag in flags if before.get(flag)}
    wording = {"name": name, "description": description}
    updated.update({key: text for key, text in wording.items() if text is not None})
    return updated


def edit_update(
    existing: Json,
    ops: Sequence[Json] | None = None,
    modify: Mapping[str, Json] | None = None,
    drop: Sequence[str] | None = None,
    order: Sequence[str] | None = None,
    name: str | None = None,
    description: str | None = None,
) -> Json:
    """As `edit_node`. These edits replace all of the node's own."""
    config = _regenerated(existing, edits.edit_node, ops, modify, drop, order)
    return update_config(existing, config, name, description)


def filter_update(
    existing: Json,
    conditions: Sequence[Json],
    joiner: str = "and",
    false_path: bool = False,
    mode: str = "wizard",
    name: str | None = None,
    description: str | None = None,
) -> Json:
    """As `filter_node`, for a filter or a pdfilter."""
    construct = filters.pdfilter_node if _type_of(existing) == "pdfilter" else filters.filter_node
    config = _regenerated(existing, construct, conditions, joiner, false_path, mode)
    return update_config(existing, config, name, description)


def blend_update(
    existing: Json,
    on: Sequence[Sequence[str]],
    join: str = "inner",
    joiner: str = "and",
    left_unmatched: bool = False,
    right_unmatched: bool = False,
    name: str | None = None,
    description: str | None = None,
) -> Json:
    """As `blend`."""
    config = _regenerated(existing, tables.blend, on, join, joiner, left_unmatched, right_unmatched)
    return update_config(existing, config, name, description)


def summarize_update(
    existing: Json,
    group_by: Sequence[str],
    aggs: Aggs,
    name: str | None = None,
    description: str | None = None,
) -> Json:
    """As `summarize`. No argument gives a sort or a window, so the node's own stay, if they still apply."""
    config, before = _regenerated(existing, tables.summarize, group_by, aggs), existing["config"]
    columns = {
        *map(name_key, config["groupBy"]),
        *(name_key(agg["tgt_col"]["name"]) for agg in config["aggs"]),
    }
    config |= {key: before[key] for key in ("window", "useWindow") if key in before}
    config["sorts"] = [pair for pair in before.get("sorts") or () if name_key(pair[0]) in columns]
    return update_config(existing, config, name, description)


def rollup_update(
    existing: Json,
    date_col: str,
    group_by: Sequence[str],
    aggs: Aggs,
    periodicity: str = "day",
    name: str | None = None,
    description: str | None = None,
) -> Json:
    """As `rollup`."""
    config = _regenerated(existing, tables.rollup, date_col, group_by, aggs, periodicity)
    return update_config(existing, config, name, description)


def pivot_update(
    existing: Json,
    pivot_field: str,
    value_field: str,
    calc: str = "AVG",
    name: str | None = None,
    description: str | None = None,
) -> Json:
    """As `pivot`."""
    config = _regenerated(existing, tables.pivot, pivot_field, value_field, calc)
    return update_config(existing, config, name, description)


def unpivot_update(
    existing: Json,
    name_field: str,
    value_field: str,
    selected_fields: Sequence[str],
    mode: str = "unpivot",
    name: str | None = None,
    description: str | None = None,
) -> Json:
    """As `unpivot`."""
    config = _regenerated(existing, tables.unpivot, name_field, value_field, selected_fields, mode)
    return update_config(existing, config, name, description)


def json_update(
    existing: Json,
    mode: str,
    input_field: str,
    keep_input: bool = False,
    name: str | None = None,
    description: str | None = None,
) -> Json:
    """As `json_node`."""
    config = _regenerated(existing, tables.json_node, mode, input_field, keep_input)
    return update_config(existing, config, name, description)


def deduplicate_update(
    existing: Json,
    fields: Sequence[str] | None = None,
    sorts: Sorts | None = None,
    mode: str = "distinct",
    name: str | None = None,
    description: str | None = None,
) -> Json:
    """As `deduplicate`."""
    config = _regenerated(existing, tables.deduplicate, fields, sorts, mode)
    return update_config(existing, config, name, description)


def gen_ai_update(
    existing: Json,
    prompt: str,
    input_fields: Sequence[str],
    provider_id: str | None = None,
    row_limit: int = 1000,
    name: str | None = None,
    description: str | None = None,
) -> Json:
    """As `gen_ai`. With no `provider_id`, the rows go on to the provider that the node has."""
    provider = _provider(existing, provider_id)
    config = _regenerated(existing, services.gen_ai, prompt, input_fields, provider, row_limit)
    return update_config(existing, config, name, description)


def vision_update(
    existing: Json,
    prompt: str,
    input_field: str,
    provider_id: str | None = None,
    name: str | None = None,
    description: str | None = None,
) -> Json:
    """As `vision`. With no `provider_id`, the documents go on to the provider that the node has."""
    config = _regenerated(existing, services.vision, prompt, input_field, _provider(existing, provider_id))
    return update_config(existing, config, name, description)


def _type_of(existing: Json) -> str:
    if not isinstance(existing, dict) or not isinstance(existing.get("config"), dict):
        raise refusal("`existing` is not a node", "give one of a workflow's `nodes`, not its id")
    return str(existing.get("type"))


def _provider(existing: Json, chosen: str | None) -> str | None:
    _type_of(existing)
    return chosen or existing["config"].get("providerId")


def _regenerated(existing: Json, construct: Callable[..., Json], *arguments: object) -> Json:
    savant_type = _type_of(existing)
    node = construct(existing.get("name") or savant_type, *arguments)
    if node["type"] != savant_type:
        message = f"`{node['name']}` is of the type `{savant_type}`, and this helper updates `{node['type']}`"
        raise refusal(message, "use the helper for its type, or `update_config`")
    config: Json = node["config"]
    return config
