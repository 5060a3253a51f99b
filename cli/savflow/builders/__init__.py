"""The calls of Savant's builder API, on savflow's checker and writer."""

# ruff: noqa: F401

from savflow.builders.conditions import cond, filter_expression, filter_node, pdfilter_node
from savflow.builders.constructors import (
    adapter,
    adapter_specs,
    api_service,
    blend,
    deduplicate,
    destination_csv,
    destination_file,
    explode_node,
    format_node,
    fuzzy_match,
    gen_ai,
    gen_ai_output_field,
    hierarchy,
    json_node,
    multi_stack,
    pivot,
    rollup,
    sample_top,
    source,
    split_node,
    summarize,
    unpivot,
    vision,
    xml_node,
)
from savflow.builders.edits import (
    edit_node,
    op_arith,
    op_avg,
    op_case,
    op_cast,
    op_const,
    op_count_if,
    op_date_diff,
    op_default_constant,
    op_excel_serial_date,
    op_expr,
    op_json_field,
    op_json_number,
    op_normalized_join_key,
    op_rename,
    op_retype,
    op_transform,
    op_window,
)
from savflow.builders.flow import Flow, text, write_workflow
from savflow.builders.hints import schema_hints
from savflow.builders.nodes import BuilderError, BuilderWarning
from savflow.builders.saving import default_schema_hints_output_path, default_workflow_output_path
from savflow.builders.units import (
    blend_outlet,
    description_from_plan,
    destination_from_plan,
    filter_outlet,
    gen_ai_json_flatten,
    gen_ai_node_for_json_flatten,
    keep_only_columns,
    source_prep_join_key_ops,
    source_unit_from_plan,
    standardized_source,
)
from savflow.builders.updates import (
    blend_update,
    deduplicate_update,
    edit_update,
    filter_update,
    gen_ai_update,
    json_update,
    pivot_update,
    rollup_update,
    summarize_update,
    unpivot_update,
    update_config,
    vision_update,
)

__all__ = [name for name, value in globals().items() if callable(value)]
