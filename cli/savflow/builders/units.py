"""Helpers that work on a flow: those that add several wired nodes, and those that look into it."""

from __future__ import annotations

from collections.abc import Sequence

from savflow.builders import endpoints, services, tables
from savflow.builders.edits import edit_node, op_excel_serial_date, op_normalized_join_key
from savflow.builders.flow import Flow
from savflow.builders.nodes import NodeDict, listing, meaning_of, refusal
from savflow.core.columns import NUMERIC, TEMPORAL, name_key
from savflow.core.diagnostics import did_you_mean, listed
from savflow.core.registry import Json
from savflow.steps.base import MAIN
from savflow.steps.blend import LEFT_UNMATCHED, RIGHT_UNMATCHED
from savflow.steps.filter import FALSE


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
    schema: Sequence[Json],
    dtype: str | None = None,
    source_description: str = "",
    adapter_name: str | None = None,
    adapter_description: str | None = None,
    observed_schema: Sequence[Json] | None = None,
    row_count: int | None = None,
    business_role: str = "",
) -> str:
    """Adds a source and its adapter, and gives the id to wire from. `schema` is as for `adapter_specs`."""
    description = source_description or business_role
    source = endpoints.source(name, dataset_id, connector, dtype, description, observed_schema, row_count)
    return flow.add_unit(source, *standardizing(source, schema, adapter_name, adapter_description))


def standardizing(
    source: NodeDict,
    schema: Sequence[Json],
    adapter_name: str | None,
    adapter_description: str | None,
    join_keys: Sequence[Json] | None = None,
) -> list[NodeDict]:
    """The adapter of a tabular source, then a Transform if there are Excel dates or join keys to prepare."""
    specs, key_ops, date_ops = endpoints.adapter_specs(schema), source_prep_join_key_ops(join_keys), []
    keys = {name_key(key["source_field"]) for key in join_keys or ()}
    observed = {name_key(str(column.get("name"))): column.get("dataType") for column in source.profile}
    from_excel = source["config"]["connector"].lower() == "excel"
    for spec in specs:
        name, wanted, held = spec["name"], spec["dataType"], observed.get(name_key(spec["mappedFrom"]))
        if from_excel and wanted in TEMPORAL and held in NUMERIC:
            # An adapter would take Excel's count of days for an instant in 1970.
            spec["dataType"] = held
            date_ops.append(op_excel_serial_date(name, name, wanted, str(held)))
        elif wanted in NUMERIC and name_key(name) in keys:
            spec["dataType"] = "string"
    title = adapter_name or f"Standardize {source['name']}"
    nodes = [endpoints.adapter(title, specs, description=adapter_description or "")]
    if parts := [part for part, ops in (("Dates", date_ops), ("Join Keys", key_ops)) if ops]:
        nodes.append(edit_node(f"Normalize {source['name']} {' and '.join(parts)}", date_ops + key_ops))
    return nodes


def source_prep_join_key_ops(join_key_specs: Sequence[Json] | None) -> list[Json]:
    """An `op_normalized_join_key` for each `{"source_field", "output_field"[, "case"]}`."""
    return [
        op_normalized_join_key(
            required(spec, "output_field", "a join key"),
            required(spec, "source_field", "a join key"),
            case=spec.get("case", "upper"),
        )
        for spec in listing("join_key_specs", join_key_specs)
    ]


def required(plan: object, key: str, of: str) -> str:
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
    asking = services.gen_ai(name, prompt, input_fields, provider_id, row_limit, description)
    title, answer = flatten_name or f"Flatten {name}", services.gen_ai_output_field()
    return flow.add_unit(
        asking, tables.json_node(title, "flatten", answer, keep_generated, flatten_description)
    )


def gen_ai_node_for_json_flatten(flow: Flow, flatten_handle: str) -> str:
    """The id of the `gen_ai` node before an id that `gen_ai_json_flatten` gave."""
    first = flow.unit_of(flatten_handle)[0]
    if flow.node(first)["type"] != "gen_ai":
        raise refusal(f"`{flatten_handle}` did not come from `gen_ai_json_flatten`")
    return first
