"""Helpers that add several connected nodes, inspect a flow, or read a plan from Savant's planner."""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from typing import NotRequired, TypedDict, cast

from savflow.builders import constructors
from savflow.builders.edits import EditDict, edit_node, op_excel_serial_date, op_normalized_join_key
from savflow.builders.flow import Flow
from savflow.builders.nodes import ColumnSpec, NewNode, NodeDict, listing, meaning_of, one_of, refusal
from savflow.core.columns import NUMERIC, TEMPORAL, name_key
from savflow.core.diagnostics import did_you_mean, listed
from savflow.savant.file_format import mapping
from savflow.steps.base import MAIN
from savflow.steps.blend import LEFT_UNMATCHED, RIGHT_UNMATCHED
from savflow.steps.destination import FILE_CONNECTORS, NATIVE
from savflow.steps.filter import FALSE

_SOURCE_KINDS = ("tabular", "binary_document", "json_text", "xml_text")


class JoinKey(TypedDict):
    source_field: str
    output_field: str
    case: NotRequired[str]


def filter_outlet(flow: Flow, filter_id: str, which: str, label: str | None = None) -> str:
    """The id to wire a split filter's `true` or `false` rows from."""
    return flow.outlet(filter_id, meaning_of("which", which, {"true": MAIN, "false": FALSE}))


def blend_outlet(flow: Flow, blend_id: str, which: str, label: str | None = None) -> str:
    """The id to wire a split blend's `matched`, `left_unmatched` or `right_unmatched` rows from."""
    branches = {"matched": MAIN, LEFT_UNMATCHED: LEFT_UNMATCHED, RIGHT_UNMATCHED: RIGHT_UNMATCHED}
    return flow.outlet(blend_id, meaning_of("which", which, branches))


def keep_only_columns(
    flow: Flow, upstream: str, name: str, columns: Sequence[str], description: str = ""
) -> NodeDict:
    """A Transform, still to be added and wired, that leaves only these of `upstream`'s columns, in order."""
    kept, schema = listing("columns", columns), flow.schema_at(upstream)
    if not kept:
        raise refusal("`keep_only_columns` needs a column to keep")
    if not schema["known"]:
        message = f"not all columns of `{schema['name']}` are known, so the others cannot be hidden"
        help = "wire its inputs first, and name columns that depend on data with `flow.hint_schema`"
        raise refusal(message, help, "keep-unknown")
    others = {name_key(column): column for column in schema["columns"]}
    for column in kept:
        if name_key(column) not in map(name_key, schema["columns"]):
            hint = did_you_mean(column, schema["columns"]) or f"its columns are {listed(schema['columns'])}"
            raise refusal(f"`{schema['name']}` has no column `{column}`", hint, "unknown-column")
        others.pop(name_key(column), None)
    return edit_node(name, drop=list(others.values()), order=kept, description=description)


def standardized_source(
    flow: Flow,
    name: str,
    dataset_id: str,
    connector: str,
    schema: Sequence[ColumnSpec],
    dtype: str | None = None,
    source_description: str = "",
    adapter_name: str | None = None,
    adapter_description: str | None = None,
    observed_schema: Sequence[ColumnSpec] | None = None,
    row_count: int | None = None,
    business_role: str = "",
) -> str:
    """Adds a source and its adapter, and gives the id to wire from. `schema` is as for `adapter_specs`."""
    description = source_description or business_role
    source = constructors.source(name, dataset_id, connector, dtype, description, observed_schema, row_count)
    return flow.add_unit(source, *_standardizing_nodes(source, schema, adapter_name, adapter_description))


def _standardizing_nodes(
    source: NodeDict,
    schema: Sequence[ColumnSpec],
    adapter_name: str | None,
    adapter_description: str | None,
    join_keys: Sequence[JoinKey] | None = None,
) -> list[NodeDict]:
    """The adapter of a tabular source, then a Transform if there are Excel dates or join keys to prepare."""
    specs, key_ops, date_ops = constructors.adapter_specs(schema), source_prep_join_key_ops(join_keys), []
    keys = {name_key(key["source_field"]) for key in join_keys or ()}
    profile = cast(NewNode, source).profile
    observed = {name_key(str(column.get("name"))): column.get("dataType") for column in profile}
    from_excel = source["config"]["connector"].lower() == "excel"
    for spec in specs:
        name, wanted, held = spec["name"], spec["dataType"], observed.get(name_key(spec["mappedFrom"]))
        if from_excel and wanted in TEMPORAL and held in NUMERIC:
            # An adapter would read Excel's day number as a time in 1970.
            spec["dataType"] = str(held)
            date_ops.append(op_excel_serial_date(name, name, wanted, str(held)))
        elif wanted in NUMERIC and name_key(name) in keys:
            spec["dataType"] = "string"
    title = adapter_name or f"Standardize {source['name']}"
    nodes = [constructors.adapter(title, specs, description=adapter_description or "")]
    if parts := [part for part, ops in (("Dates", date_ops), ("Join Keys", key_ops)) if ops]:
        nodes.append(edit_node(f"Normalize {source['name']} {' and '.join(parts)}", date_ops + key_ops))
    return nodes


def source_prep_join_key_ops(join_key_specs: Sequence[JoinKey] | None) -> list[EditDict]:
    """An `op_normalized_join_key` for each `{"source_field", "output_field"[, "case"]}`."""
    return [
        op_normalized_join_key(
            _required(spec, "output_field", "a join key"),
            _required(spec, "source_field", "a join key"),
            case=spec.get("case", "upper"),
        )
        for spec in listing("join_key_specs", join_key_specs)
    ]


def _required(plan: object, key: str, of: str) -> str:
    value = plan.get(key) if isinstance(plan, dict) else None
    if not isinstance(value, str) or not value.strip():
        raise refusal(f"{of} needs `{key}`", "give it as a dict, with text under that key")
    return value.strip()


def gen_ai_json_flatten(
    flow: Flow,
    name: str,
    prompt: str,
    input_fields: Sequence[str],
    provider_id: str | None = None,
    row_limit: int = 1000,
    flatten_name: str | None = None,
    keep_generated: bool = False,
    description: str = "",
    flatten_description: str = "",
) -> str:
    """Adds a `gen_ai` node and a JSON node that makes columns of its answer, and gives the second's id."""
    asking = constructors.gen_ai(name, prompt, input_fields, provider_id, row_limit, description)
    title, answer = flatten_name or f"Flatten {name}", constructors.gen_ai_output_field()
    return flow.add_unit(
        asking, constructors.json_node(title, "flatten", answer, keep_generated, flatten_description)
    )


def gen_ai_node_for_json_flatten(flow: Flow, flatten_handle: str) -> str:
    """The id of the `gen_ai` node before an id that `gen_ai_json_flatten` gave."""
    first = flow.unit_of(flatten_handle)[0]
    if flow.node(first)["type"] != "gen_ai":
        raise refusal(f"`{flatten_handle}` did not come from `gen_ai_json_flatten`")
    return first


class DatasetPlan(TypedDict, total=False):
    dataset_id: str
    connector: str
    observed_schema: Sequence[ColumnSpec]


class ExtractionPlan(TypedDict, total=False):
    name: str
    prompt: str
    input_field: str
    provider_id: str
    description: str


class SourcePlan(TypedDict, total=False):
    source_name: str
    source_kind: str
    source_description: str
    business_role: str
    dataset: DatasetPlan
    dtype: str
    expected_schema: Sequence[ColumnSpec]
    adapter_name: str
    adapter_description: str
    join_key_normalizations: Sequence[JoinKey]
    extraction: ExtractionPlan
    parser: Mapping[str, object]  # arguments of `json_node` or `xml_node`


class OutputPlan(TypedDict, total=False):
    """It may also have the arguments of `destination_file`."""

    output_name: str
    output_description: str
    business_purpose: str
    planned_destination_type: str
    file_name: str


def source_unit_from_plan(flow: Flow, source_plan: SourcePlan) -> str:
    """Adds a source and the steps that its `source_kind` calls for, and gives the id to wire from."""
    name = _required(source_plan, "source_name", "a source's plan")
    of = f"the plan of `{name}`"
    kind = one_of("source_kind", _required(source_plan, "source_kind", of), _SOURCE_KINDS)
    dataset = source_plan.get("dataset") or {}
    source = constructors.source(
        name,
        _required(dataset, "dataset_id", f"the `dataset` in {of}"),
        dataset.get("connector") or "dataset",
        source_plan.get("dtype") or ("binary" if kind == "binary_document" else None),
        source_plan.get("source_description") or source_plan.get("business_role") or "",
        dataset.get("observed_schema") if kind == "tabular" else None,
    )
    if kind != "tabular":
        return flow.add_unit(source, _reader(kind, name, source_plan))
    steps = _standardizing_nodes(
        source,
        source_plan.get("expected_schema") or (),
        source_plan.get("adapter_name"),
        source_plan.get("adapter_description"),
        source_plan.get("join_key_normalizations"),
    )
    return flow.add_unit(source, *steps)


def _reader(kind: str, name: str, plan: SourcePlan) -> NodeDict:
    if kind == "binary_document":
        asked = plan.get("extraction") or {}
        return constructors.vision(
            asked.get("name") or f"Extract {name}",
            _required(asked, "prompt", f"the `extraction` of `{name}`"),
            asked.get("input_field") or "content",
            asked.get("provider_id"),
            asked.get("description") or "",
        )
    parser, mode = (
        (constructors.json_node, "flatten") if kind == "json_text" else (constructors.xml_node, "SELECT")
    )
    defaults = {"name": f"Parse {name}", "mode": mode, "input_field": "Content"}
    return _call(parser, defaults, plan.get("parser") or {})


def destination_from_plan(output_plan: OutputPlan, sort: Sequence[str] | None = None) -> NodeDict:
    """A CSV download, or a file on a connected system, as its `planned_destination_type` says."""
    name = _required(output_plan, "output_name", "an output's plan")
    planned = _required(output_plan, "planned_destination_type", f"the plan of `{name}`")
    connector = one_of(
        "planned_destination_type", re.sub("[-_ ]", "", planned.lower()), (NATIVE, *FILE_CONNECTORS)
    )
    description = output_plan.get("output_description") or output_plan.get("business_purpose") or ""
    if connector == NATIVE:
        usual = name if name.lower().endswith(".csv") else f"{name}.csv"
        return constructors.destination_csv(name, output_plan.get("file_name") or usual, sort, description)
    defaults = {"file_name": name, "system_id": "", "folder_link": ""}
    fixed = {"name": name, "connector": connector, "sort": sort, "description": description}
    return _call(constructors.destination_file, defaults, output_plan, **fixed)


def description_from_plan(handoff_evidence: Mapping[str, object]) -> str:
    """A plan's stages, outputs and assumptions as Markdown, for a flow's description."""
    plan = mapping(mapping(handoff_evidence.get("sections")).get("builder_preflight"))
    plan = plan or mapping(handoff_evidence.get("builder_preflight"))
    stages, outputs = (
        mapping(plan.get(key)) for key in ("workflow_plan_checkpoint", "output_destination_plan")
    )
    sections = {
        "Process": [_item(block, "title") for block in stages.get("process_blocks") or ()],
        "Outputs": [_item(output, "output_name") for output in outputs.get("outputs") or ()],
        "Assumptions": [f"- {assumption}" for assumption in stages.get("material_assumptions") or ()],
    }
    return "\n\n".join(f"## {heading}\n\n" + "\n".join(items) for heading, items in sections.items() if items)


def _item(entry: Mapping[str, object], name_key: str) -> str:
    purpose, grain = entry.get("business_purpose"), entry.get("expected_grain")
    item = f"- **{_required(entry, name_key, 'an entry of the plan')}**"
    return item + (f": {purpose}" if purpose else "") + (f" (grain: {grain})" if grain else "")


def _call(
    construct: Callable[..., NodeDict],
    defaults: Mapping[str, str],
    plan: Mapping[str, object],
    **fixed: object,
) -> NodeDict:
    """Calls a constructor with the plan's values for its arguments. Other keys and blanks are ignored."""
    parameters = inspect.signature(construct).parameters
    planned = {key: value for key, value in plan.items() if key in parameters and value not in (None, "")}
    return construct(**{**defaults, **planned, **fixed})
