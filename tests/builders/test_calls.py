"""What single calls mean, and the mistakes that they refuse."""

import ast
import inspect
import re
from datetime import date, datetime

import pytest

from flows import DATASET, LIMITS, add_source, built_from_yaml, flow_of, named, rows_of, schema
from savflow import builders as nb
from savflow.steps.filter.rules import BARE_TESTS, TEXT_TESTS
from support import files_in, shared


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda: nb.format_node("Promote", header_row=0), "header_row=1"),
        (lambda: nb.format_node("Clean", steps=[{"action": "shred", "matcher": "is_empty"}]), "shred"),
        (lambda: nb.cond("Sales", "ge", 1), "did you mean `gte`"),
        (lambda: nb.cond("Region", "eq", "West"), 'dtype="string"'),
        (lambda: nb.cond("Region", "eq"), "is_null"),
        (lambda: nb.filter_node("F", []), "needs a condition"),
        (lambda: nb.filter_node("F", ["Sales > 1"]), "filter_expression"),
        (lambda: nb.filter_node("F", [nb.cond("Sales", "gt", 1)], joiner="xor"), "xor"),
        (lambda: nb.blend("B", [("Id", "Id", "gte")]), "did you mean"),
        (lambda: nb.blend("B", ("Id", "Id")), "Left ID"),
        (lambda: nb.blend("B", [("Id", "Id")], join="outer"), "outer"),
        (lambda: nb.summarize("S", "Region", []), "['Region']"),
        (lambda: nb.summarize("S", [], [("COUNT DISTINCT", "Id", "N")]), "NUNIQUE"),
        (lambda: nb.summarize("S", [], [("SUM", "Sales", "N", ";")]), "no separator"),
        (lambda: nb.summarize("S", [], [("SUM", "Row", "N")]), "whole rows"),
        (lambda: nb.summarize("S", ["Id"], [("MAX", "Id", "N")]), "both grouped"),
        (lambda: nb.hierarchy("H", "Id", "Parent", [("FIRST", "Id", "N")]), "FIRST"),
        (lambda: nb.rollup("R", "Ordered", [], [("SUM", "Sales", "N")], "fortnight"), "fortnight"),
        (lambda: nb.sample_top("T", 0), "1 or more"),
        (lambda: nb.sample_top("T", 1, [("Sales", "down")]), "down"),
        (lambda: nb.xml_node("X", "SELECT", "Note"), "path"),
        (lambda: nb.op_rename("`Sales`", "Gross"), "backtick"),
        (lambda: nb.op_cast("N", "Id", "to_decimal"), "to_decimal"),
        (lambda: nb.op_const("N", "soon", "date"), "2025-07-31"),
        (lambda: nb.op_arith("N", "Sales", "mul", 2), "right_is_const"),
        (lambda: nb.op_window("N", "LAG", arg_field="Sales", params={"ofset": 2}), "did you mean `offset`"),
        (lambda: nb.edit_node("E", modify={"Sales": {"type": "string"}}), "dataType"),
        (lambda: nb.adapter_specs([{"name": "Id"}]), "dataType"),
        (lambda: nb.pivot("", "Region", "Sales"), "cannot be named"),
        (lambda: nb.destination_from_plan({"output_name": "O", "planned_destination_type": "fax"}), "fax"),
        (
            lambda: nb.source_unit_from_plan(nb.Flow("F"), {"source_name": "S", "source_kind": "tabular"}),
            "dataset_id",
        ),
    ],
)
def test_a_bad_call_is_a_value_error_that_names_the_fix(call, said):
    with pytest.raises(ValueError, match=re.escape(said)):
        call()


@pytest.mark.parametrize("mode", ["wizard", "expression"])
@pytest.mark.parametrize("op", [*TEXT_TESTS, *BARE_TESTS])
def test_each_test_builds_what_the_rule_of_that_name_does(project, op, mode):
    columns = {"Value": "boolean" if op.endswith(("true", "false")) else "string"}
    value = "5%" if op in TEXT_TESTS else None
    flow = flow_of(nb.filter_node("Step", [nb.cond("Value", op, value)], mode=mode), columns=columns)
    rule = f"{{column: Value, op: {op}" + (", value: 5%}" if value else "}")
    keys = f"{{input: source.orders, rules: [{rule}], mode: {mode.replace('wizard', 'auto')}}}"
    assert flow.compile(out=False) == built_from_yaml(project, {"filter.step": keys}, columns)


@pytest.mark.parametrize(
    ("condition", "kept"),
    [
        (nb.cond("Day", "gte", "2025-02-01", "date"), ["b"]),
        (nb.cond("Day", "lt", date(2025, 2, 1)), ["a"]),
        (nb.cond("At", "gt", datetime(2025, 1, 9, 12)), ["b"]),
        (nb.cond("Rate", "lt", 0.00002), ["a"]),
        (nb.cond("Rate", "gte", " 2 "), ["b"]),
    ],
)
def test_dates_times_and_small_numbers_compare_as_what_they_are(project, condition, kept):
    columns = {"Id": "string", "Day": "date", "At": "datetime", "Rate": "number"}
    flow = flow_of(nb.filter_node("Step", [condition]), columns=columns)
    text = "Id,Day,At,Rate\na,2025-01-09,2025-01-09 11:00:00,0.00001\nb,2025-10-01,2025-01-09 13:00:00,10\n"
    assert [row["Id"] for row in rows_of(flow, project, "step", text)] == kept
    assert "doubtful-rule" not in [found.code for found in flow.diagnostics]


def test_text_stays_text_in_a_formula(project):
    odd = 'é "x" \\ `y` #z'
    ops = [
        nb.op_const("Odd", odd),
        nb.op_const("Zip", "0123"),
        nb.op_const("Year", "2025"),
        nb.op_const("No", "true"),
    ]
    flow = flow_of(nb.edit_node("Step", ops), columns={"Id": "string"})
    assert rows_of(flow, project, "step", "Id\na\n") == [
        {"Id": "a", "Odd": odd, "Zip": "0123", "Year": "2025", "No": "true"}
    ]


def test_deduplicate_honours_its_keys_in_the_default_mode(project):
    flow = flow_of(nb.deduplicate("Step", ["Id"], [("N", "dsc")]), columns={"Id": "string", "N": "integer"})
    assert rows_of(flow, project, "step", "Id,N\na,1\na,2\n") == [{"Id": "a", "N": 2}]


def test_a_formula_overrules_its_dtype_and_only_a_real_disagreement_warns():
    flow = flow_of(
        nb.edit_node("Step", [nb.op_expr("Net", "Sales * 2"), nb.op_expr("Code", "TRIM(Id)", "number")])
    )
    edits = named(flow.compile(out=False), "Step")["config"]["edits"]
    assert [edit["tgtCol"]["dataType"] for edit in edits] == ["number", "string"]
    [warning] = [found for found in flow.diagnostics if found.code == "type-mismatch"]
    assert "`Code`" in warning.message


def test_a_count_of_a_group_key_counts_rows_and_says_so_at_the_scripts_line():
    with pytest.warns(nb.BuilderWarning, match="counts rows") as caught:
        node = nb.summarize("Step", ["Region"], [("COUNT", "Region", "Rows")])
    assert node["config"] == nb.summarize("Step", ["Region"], [("COUNT", "Row", "Rows")])["config"]
    assert caught[0].filename == __file__


def test_conditional_counts_after_a_left_join_build_as_their_yaml_and_give_zero_for_no_match(project):
    flow = nb.Flow("Test workflow")
    orders, limits = add_source(flow), add_source(flow, "Limits", LIMITS)
    joined = flow.add(nb.blend("Joined", [("Id", "Id")], join="left"))
    ops = [
        nb.op_count_if("Unknown", nb.cond("Area", "is_null", dtype="string")),
        nb.op_default_constant("Allowed", "Limit", 0, dt="number"),
    ]
    aggs = [
        ("SUM", "Unknown", "Unknowns"),
        ("COUNT", "Area", "Known"),
        ("NUNIQUE", "Area", "Areas"),
        ("JOIN_STR_DISTINCT", "Area", "Names", " | "),
    ]
    flow.chain(
        orders,
        joined,
        flow.add(nb.edit_node("Flags", ops)),
        flow.add(nb.summarize("Counts", group_by=[], aggs=aggs)),
    )
    flow.wire(limits, joined, in_idx=1)
    nodes = {
        "source.limits": f"{{columns: {LIMITS}}}",
        "blend.joined": "{left: source.orders, right: source.limits, join: left, on: [Id]}",
        "transform.flags": "{input: blend.joined, edits: ["
        "{add: Unknown, formula: CASE WHEN Area IS NULL THEN 1 ELSE 0 END},"
        " {add: Allowed, formula: 'COALESCE(Limit,0)'}]}",
        "summarize.counts": "{input: transform.flags, aggregates: {"
        "Unknowns: SUM(Unknown), Known: COUNT(Area),"
        """ Areas: NUNIQUE(Area), Names: 'JOIN_STR_DISTINCT(Area, " | ")'}}""",
    }
    assert flow.compile(out=False) == built_from_yaml(project, nodes)


def test_formulas_with_backticks_and_later_edits_that_read_earlier_ones_build_as_their_yaml(project):
    ops = [
        nb.op_expr("Digits", 'TO_INTEGER(REGEX_EXTRACT(`Note`, "([0-9]+)"))', "integer"),
        nb.op_transform("Area Key", "Region", "UPPER(TRIM(`Region`))"),
        nb.op_case("Flag", [(nb.cond("Area Key", "eq", "WEST", "string"), "keep")], "drop"),
    ]
    edits = """[{add: Digits, formula: 'TO_INTEGER(REGEX_EXTRACT(Note, "([0-9]+)"))'},
      {replace: Region, to: Area Key, formula: UPPER(TRIM(Region))},
      {add: Flag, formula: 'CASE WHEN `Area Key` = "WEST" THEN "keep" ELSE "drop" END'}]"""
    expected = built_from_yaml(project, {"transform.step": f"{{input: source.orders, edits: {edits}}}"})
    assert flow_of(nb.edit_node("Step", ops)).compile(out=False) == expected
    by_formula = nb.op_expr("Days", 'DATE_DIFF(`Shipped`,`Ordered`,"day")', "integer")
    assert nb.op_date_diff("Days", "Shipped", "Ordered", unit="day") == by_formula


def test_every_format_action_builds_as_its_yaml(project):
    steps = [
        {
            "action": "rename",
            "matcher": "start_with",
            "matchingText": "Sh",
            "changeNameAction": "start_with",
            "params": ["Sh", "Z"],
        },
        {"action": "change_type", "matcher": "contain", "matchingText": "Cost", "params": ["string"]},
        {"action": "fill", "matcher": "end_with", "matchingText": "ote", "params": ["none"]},
        {"action": "hide", "matcher": "is_empty"},
    ]
    edits = """[{rename: {starts_with: Sh}, to: Z}, {retype: {contains: Cost}, to: string},
      {fill: {ends_with: ote}, with: none}, {hide: empty}]"""
    expected = built_from_yaml(project, {"format.clean": f"{{input: source.orders, edits: {edits}}}"})
    assert flow_of(nb.format_node("Clean", steps=steps)).compile(out=False) == expected


def plan(kind, **more):
    dataset = {"dataset_id": DATASET, "connector": "csv", "profile_status": "id_only"} | more.pop(
        "dataset", {}
    )
    return {
        "source_name": "Orders",
        "business_role": "ledger",
        "source_kind": kind,
        "dataset": dataset,
    } | more


def test_a_planned_excel_source_turns_serials_into_dates_and_numeric_keys_into_text(project):
    flow = nb.Flow("Test workflow")
    observed = schema({"Account": "integer", "Posted": "number", "At": "number"})
    handle = nb.source_unit_from_plan(
        flow,
        plan(
            "tabular",
            dataset={"connector": "excel", "observed_schema": observed, "row_count": 1},
            expected_schema=schema({"Account": "integer", "Posted": "date", "At": "datetime"}),
            join_key_normalizations=[{"source_field": "Account", "output_field": "Key"}],
        ),
    )
    assert flow.node(handle)["name"] == "Normalize Orders Dates and Join Keys"
    rows = rows_of(
        flow, project, "normalize_orders_dates_and_join_keys", "Account,Posted,At\n42,45658.75,45658.75\n"
    )
    assert rows == [{"Account": "42", "Posted": "2025-01-01", "At": "2025-01-01 18:00:00", "Key": "42"}]


@pytest.mark.parametrize(
    ("source", "step", "config"),
    [
        (
            plan("binary_document", extraction={"prompt": "List the lines."}),
            "vision",
            {"prompt": "List the lines."},
        ),
        (plan("json_text", parser={"mode": "explode"}), "json", {"mode": "explode", "inputField": "Content"}),
        (
            plan("xml_text", parser={"path": "/a/b", "process_ns": True}),
            "xml",
            {"path": "/a/b", "processNs": True},
        ),
    ],
)
def test_a_planned_source_of_documents_gets_its_reader_and_both_are_grouped(source, step, config):
    flow = nb.Flow("Test workflow")
    frame = flow.group("Inputs", [nb.source_unit_from_plan(flow, source)])
    first, second, *_ = flow.compile(out=False)["nodes"]
    assert (first["type"], second["type"]) == ("source", step)
    assert config.items() <= second["config"].items()
    assert first["canvasConfig"]["parentId"] == second["canvasConfig"]["parentId"] == frame


def test_a_planned_file_destination_takes_its_options_and_binding():
    output = {
        "output_name": "Close",
        "planned_destination_type": "Google_Drive",
        "file_name": "Close.csv",
        "file_type": "csv",
    }
    output |= {
        "system_id": "hzkeplrtuv",
        "folder_link": "https://example.com/f",
        "subsequent_mode": "append",
        "tab_name": None,
    }
    config = named(flow_of(nb.destination_from_plan(output, sort=("Id", "asc"))).compile(out=False), "Close")[
        "config"
    ]
    assert (config["id"], config["connector"], config["sortConfig"]) == (
        "hzkeplrtuv",
        "googledrive",
        [["Id", "asc"]],
    )
    assert {"fileName": "Close", "fileType": "CSV", "subsequentMode": "append"}.items() <= config[
        "fileSystemConfig"
    ].items()


def test_an_adapter_is_held_to_the_observed_columns():
    flow = nb.Flow("Test workflow")
    nb.standardized_source(
        flow,
        "Orders",
        DATASET,
        "csv",
        schema({"Amount": "number"}),
        observed_schema=schema({"Amt": "number"}),
    )
    with pytest.raises(ValueError, match=r"Standardize Orders.*`Amount`"):
        flow.compile(out=False)


def test_a_plan_is_described_in_markdown():
    stages = {
        "process_blocks": [{"title": "Match", "business_purpose": "Pair the rows."}],
        "material_assumptions": ["EUR"],
    }
    handoff = {"sections": {"builder_preflight": {"workflow_plan_checkpoint": stages}}}
    assert (
        nb.description_from_plan(handoff)
        == "## Process\n\n- **Match**: Pair the rows.\n\n## Assumptions\n\n- EUR"
    )


def test_each_call_on_the_toolkits_card_takes_its_arguments_with_its_defaults():
    [card] = files_in(shared("."), "*/000_*.txt")
    calls = re.findall(
        r"^(?:\w+ = )?((?:nb|f)\.\w+\((?:.*,\n +)?.*\))", card.read_text("utf-8"), re.MULTILINE
    )
    assert len(calls) > 70
    for text in calls:
        call = ast.parse(text).body[0].value
        owner = nb if call.func.value.id == "nb" else nb.Flow("F")
        signature = inspect.signature(getattr(owner, call.func.attr))
        signature.bind(*call.args, **{keyword.arg: keyword.value for keyword in call.keywords})
        for keyword in call.keywords:
            if isinstance(keyword.value, ast.Constant):
                assert signature.parameters[keyword.arg].default == keyword.value.value, text
