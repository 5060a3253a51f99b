"""Gives an existing node new settings. Each helper returns a copy, with its id, wiring and place kept."""

import inspect
from collections.abc import Callable, Mapping
from copy import deepcopy
from typing import Any

from savflow.builders import constructors
from savflow.builders.conditions import filter_node, pdfilter_node
from savflow.builders.edits import edit_node
from savflow.builders.nodes import refusal
from savflow.core.columns import name_key
from savflow.savant.file_format import NodeDict
from savflow.steps import STEP_TYPES, step_class

NodeMaker = Callable[..., NodeDict]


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


def _updater(helper_name: str, construct: NodeMaker, note: str = "") -> NodeMaker:
    """Makes a helper that takes `existing`, the constructor's settings, `name` and `description`."""
    _name, *settings, _description = inspect.signature(construct).parameters.values()
    existing, _config, name, description = inspect.signature(update_config).parameters.values()
    signature = inspect.Signature([existing, *settings, name, description], return_annotation=NodeDict)

    def helper(*args: object, **kwargs: object) -> NodeDict:
        return _update(construct, **signature.bind(*args, **kwargs).arguments)

    helper.__signature__ = signature  # type: ignore[attr-defined]
    helper.__name__ = helper.__qualname__ = helper_name
    helper.__doc__ = f"As `{construct.__name__}`. {note}".strip()
    return helper


_KEEPS_PROVIDER = "With no `provider_id`, the node keeps its provider."
_KEEPS_WINDOW = "The node keeps its window, and its sort keys on columns that still exist."

edit_update = _updater("edit_update", edit_node, "These edits replace all of the node's own.")
filter_update = _updater("filter_update", filter_node, "It updates a filter or a pdfilter.")
blend_update = _updater("blend_update", constructors.blend)
summarize_update = _updater("summarize_update", constructors.summarize, _KEEPS_WINDOW)
rollup_update = _updater("rollup_update", constructors.rollup)
pivot_update = _updater("pivot_update", constructors.pivot)
unpivot_update = _updater("unpivot_update", constructors.unpivot)
json_update = _updater("json_update", constructors.json_node)
deduplicate_update = _updater("deduplicate_update", constructors.deduplicate)
gen_ai_update = _updater("gen_ai_update", constructors.gen_ai, _KEEPS_PROVIDER)
vision_update = _updater("vision_update", constructors.vision, _KEEPS_PROVIDER)


def _update(
    construct: NodeMaker,
    existing: NodeDict,
    name: str | None = None,
    description: str | None = None,
    **settings: Any,
) -> NodeDict:
    """`existing` with the config that a constructor makes from these settings."""
    savant_type, before = _type_of(existing), existing["config"]
    if construct is filter_node and savant_type == "pdfilter":
        construct = pdfilter_node
    if construct in (constructors.gen_ai, constructors.vision) and not settings.get("provider_id"):
        settings["provider_id"] = before.get("providerId")
    node = construct(existing.get("name") or savant_type, **settings)
    if node["type"] != savant_type:
        message = f"`{node['name']}` is of the type `{savant_type}`, and this helper updates `{node['type']}`"
        raise refusal(message, "use the helper for its type, or `update_config`")
    config = node["config"]
    if savant_type == "summarize":
        names = [*config["groupBy"], *(agg["tgt_col"]["name"] for agg in config["aggs"])]
        columns = set(map(name_key, names))
        config |= {key: before[key] for key in ("window", "useWindow") if key in before}
        config["sorts"] = [pair for pair in before.get("sorts") or () if name_key(pair[0]) in columns]
    return update_config(existing, config, name, description)


def _type_of(existing: NodeDict) -> str:
    if not isinstance(existing, dict) or not isinstance(existing.get("config"), dict):
        raise refusal("`existing` is not a node", "give one of a workflow's `nodes`, not its id")
    return str(existing.get("type"))
