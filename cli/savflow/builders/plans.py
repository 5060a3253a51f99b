"""Sources and destinations from the entries of a plan, as Savant's planner writes them."""

from __future__ import annotations

import inspect
import re
from collections.abc import Sequence

from savflow.builders import endpoints, services, tables
from savflow.builders.flow import Flow
from savflow.builders.nodes import NodeDict, one_of
from savflow.builders.units import required, standardizing
from savflow.core.registry import Json
from savflow.savant.reading import mapping
from savflow.steps.destination import FILE_CONNECTORS, NATIVE

_SOURCE_KINDS = ("tabular", "binary_document", "json_text", "xml_text")


def source_unit_from_plan(flow: Flow, source_plan: Json) -> str:
    """Adds a source and the steps that its `source_kind` calls for, and gives the id to wire from."""
    name = required(source_plan, "source_name", "a source's plan")
    of = f"the plan of `{name}`"
    kind = one_of("source_kind", required(source_plan, "source_kind", of), _SOURCE_KINDS)
    dataset: Json = source_plan.get("dataset") or {}
    source = endpoints.source(
        name,
        required(dataset, "dataset_id", f"the `dataset` in {of}"),
        dataset.get("connector") or "dataset",
        source_plan.get("dtype") or ("binary" if kind == "binary_document" else None),
        source_plan.get("source_description") or source_plan.get("business_role") or "",
        dataset.get("observed_schema") if kind == "tabular" else None,
    )
    if kind != "tabular":
        return flow.add_unit(source, _reader(kind, name, source_plan))
    steps = standardizing(
        source,
        source_plan.get("expected_schema") or (),
        source_plan.get("adapter_name"),
        source_plan.get("adapter_description"),
        source_plan.get("join_key_normalizations"),
    )
    return flow.add_unit(source, *steps)


def _reader(kind: str, name: str, plan: Json) -> NodeDict:
    if kind == "binary_document":
        asked: Json = plan.get("extraction") or {}
        return services.vision(
            asked.get("name") or f"Extract {name}",
            required(asked, "prompt", f"the `extraction` of `{name}`"),
            asked.get("input_field") or "content",
            asked.get("provider_id"),
            asked.get("description") or "",
        )
    parser, mode = (tables.json_node, "flatten") if kind == "json_text" else (tables.xml_node, "SELECT")
    defaults: Json = {"name": f"Parse {name}", "mode": mode, "input_field": "Content"}
    return parser(**defaults | _arguments(plan.get("parser") or {}, inspect.signature(parser)))


def destination_from_plan(output_plan: Json, sort: Sequence[str] | None = None) -> NodeDict:
    """A CSV download, or a file on a connected system, as its `planned_destination_type` says."""
    name = required(output_plan, "output_name", "an output's plan")
    planned = required(output_plan, "planned_destination_type", f"the plan of `{name}`")
    connector = one_of(
        "planned_destination_type", re.sub("[-_ ]", "", planned.lower()), (NATIVE, *FILE_CONNECTORS)
    )
    description = output_plan.get("output_description") or output_plan.get("business_purpose") or ""
    if connector == NATIVE:
        usual = name if name.lower().endswith(".csv") else f"{name}.csv"
        return endpoints.destination_csv(name, output_plan.get("file_name") or usual, sort, description)
    defaults: Json = {"file_name": name, "system_id": "", "folder_link": ""}
    planned_options = _arguments(output_plan, inspect.signature(endpoints.destination_file))
    own: Json = {"name": name, "connector": connector, "sort": sort, "description": description}
    return endpoints.destination_file(**defaults | planned_options | own)


def description_from_plan(handoff_evidence: Json) -> str:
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


def _item(entry: Json, name_key: str) -> str:
    purpose, grain = entry.get("business_purpose"), entry.get("expected_grain")
    item = f"- **{required(entry, name_key, 'an entry of the plan')}**"
    return item + (f": {purpose}" if purpose else "") + (f" (grain: {grain})" if grain else "")


def _arguments(plan: Json, call: inspect.Signature) -> Json:
    """A plan names a call's options as the call does, among other keys, and leaves unused ones blank."""
    return {key: value for key, value in plan.items() if key in call.parameters and value not in (None, "")}
