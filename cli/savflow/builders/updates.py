"""Gives an existing node new settings. Each helper returns a copy, with its id, wiring and place kept."""

from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from typing import Concatenate, ParamSpec

from savflow.builders import conditions as filters
from savflow.builders import constructors, edits
from savflow.builders.conditions import Condition
from savflow.builders.constructors import Aggs
from savflow.builders.edits import EditDict
from savflow.builders.nodes import Sorts, refusal
from savflow.core.columns import name_key
from savflow.savant.file_format import NodeDict
from savflow.steps import STEP_TYPES, step_class

P = ParamSpec("P")


def update_config(
    existing: NodeDict, config: Mapping[str, object], name: str | None = None, description: str | None = None
) -> NodeDict:
    """Replaces the node's top-level config keys with those of `config`. A branch that is on stays on."""
    savant_type, before = _type_of(existing), existing["config"]
    flags = step_class(savant_type).branch_flags.values() if savant_type in STEP_TYPES else ()
    updated = deepcopy(existing)
    updated["config"] |= deepcopy(dict(config)) | {flag: True for flag in flags if before.get(flag)}
    if name is not None:
        updated["name"] = name
    if description is not None:
        updated["description"] = description
    return updated


def edit_update(
    existing: NodeDict,
    ops: Sequence[EditDict] | None = None,
    modify: Mapping[str, Mapping[str, str]] | None = None,
    drop: Sequence[str] | None = None,
    order: Sequence[str] | None = None,
    name: str | None = None,
    description: str | None = None,
) -> NodeDict:
    """As `edit_node`. These edits replace all of the node's own."""
    return _update(existing, name, description, edits.edit_node, ops, modify, drop, order)


def filter_update(
    existing: NodeDict,
    conditions: Sequence[Condition],
    joiner: str = "and",
    false_path: bool = False,
    mode: str = "wizard",
    name: str | None = None,
    description: str | None = None,
) -> NodeDict:
    """As `filter_node`, for a filter or a pdfilter."""
    construct = filters.pdfilter_node if _type_of(existing) == "pdfilter" else filters.filter_node
    return _update(existing, name, description, construct, conditions, joiner, false_path, mode)


def blend_update(
    existing: NodeDict,
    on: Sequence[Sequence[str]],
    join: str = "inner",
    joiner: str = "and",
    left_unmatched: bool = False,
    right_unmatched: bool = False,
    name: str | None = None,
    description: str | None = None,
) -> NodeDict:
    """As `blend`."""
    return _update(
        existing, name, description, constructors.blend, on, join, joiner, left_unmatched, right_unmatched
    )


def summarize_update(
    existing: NodeDict,
    group_by: Sequence[str],
    aggs: Aggs,
    name: str | None = None,
    description: str | None = None,
) -> NodeDict:
    """As `summarize`. The node keeps its window, and its sort keys on columns that still exist."""
    updated = _update(existing, name, description, constructors.summarize, group_by, aggs)
    config, before = updated["config"], deepcopy(existing["config"])
    columns = set(map(name_key, [*config["groupBy"], *(agg["tgt_col"]["name"] for agg in config["aggs"])]))
    config |= {key: before[key] for key in ("window", "useWindow") if key in before}
    config["sorts"] = [pair for pair in before.get("sorts") or () if name_key(pair[0]) in columns]
    return updated


def rollup_update(
    existing: NodeDict,
    date_col: str,
    group_by: Sequence[str],
    aggs: Aggs,
    periodicity: str = "day",
    name: str | None = None,
    description: str | None = None,
) -> NodeDict:
    """As `rollup`."""
    return _update(existing, name, description, constructors.rollup, date_col, group_by, aggs, periodicity)


def pivot_update(
    existing: NodeDict,
    pivot_field: str,
    value_field: str,
    calc: str = "AVG",
    name: str | None = None,
    description: str | None = None,
) -> NodeDict:
    """As `pivot`."""
    return _update(existing, name, description, constructors.pivot, pivot_field, value_field, calc)


def unpivot_update(
    existing: NodeDict,
    name_field: str,
    value_field: str,
    selected_fields: Sequence[str],
    mode: str = "unpivot",
    name: str | None = None,
    description: str | None = None,
) -> NodeDict:
    """As `unpivot`."""
    return _update(
        existing, name, description, constructors.unpivot, name_field, value_field, selected_fields, mode
    )


def json_update(
    existing: NodeDict,
    mode: str,
    input_field: str,
    keep_input: bool = False,
    name: str | None = None,
    description: str | None = None,
) -> NodeDict:
    """As `json_node`."""
    return _update(existing, name, description, constructors.json_node, mode, input_field, keep_input)


def deduplicate_update(
    existing: NodeDict,
    fields: Sequence[str] | None = None,
    sorts: Sorts | None = None,
    mode: str = "distinct",
    name: str | None = None,
    description: str | None = None,
) -> NodeDict:
    """As `deduplicate`."""
    return _update(existing, name, description, constructors.deduplicate, fields, sorts, mode)


def gen_ai_update(
    existing: NodeDict,
    prompt: str,
    input_fields: Sequence[str],
    provider_id: str | None = None,
    row_limit: int = 1000,
    name: str | None = None,
    description: str | None = None,
) -> NodeDict:
    """As `gen_ai`. With no `provider_id`, the node keeps its provider."""
    provider = _provider(existing, provider_id)
    return _update(
        existing, name, description, constructors.gen_ai, prompt, input_fields, provider, row_limit
    )


def vision_update(
    existing: NodeDict,
    prompt: str,
    input_field: str,
    provider_id: str | None = None,
    name: str | None = None,
    description: str | None = None,
) -> NodeDict:
    """As `vision`. With no `provider_id`, the node keeps its provider."""
    provider = _provider(existing, provider_id)
    return _update(existing, name, description, constructors.vision, prompt, input_field, provider)


def _type_of(existing: NodeDict) -> str:
    if not isinstance(existing, dict) or not isinstance(existing.get("config"), dict):
        raise refusal("`existing` is not a node", "give one of a workflow's `nodes`, not its id")
    return str(existing.get("type"))


def _provider(existing: NodeDict, chosen: str | None) -> str | None:
    _type_of(existing)
    return chosen or existing["config"].get("providerId")


def _update(
    existing: NodeDict,
    name: str | None,
    description: str | None,
    construct: Callable[Concatenate[str, P], NodeDict],
    *args: P.args,
    **kwargs: P.kwargs,
) -> NodeDict:
    """`existing` with the config that a constructor makes from these arguments."""
    savant_type = _type_of(existing)
    node = construct(existing.get("name") or savant_type, *args, **kwargs)
    if node["type"] != savant_type:
        message = f"`{node['name']}` is of the type `{savant_type}`, and this helper updates `{node['type']}`"
        raise refusal(message, "use the helper for its type, or `update_config`")
    return update_config(existing, node["config"], name, description)
