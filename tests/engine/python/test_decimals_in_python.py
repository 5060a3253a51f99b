"""Decimals go into Python nodes, custom nodes and models, and come out exact."""

import pytest

from python_files import column_types, custom_node, python_node, run_error

LONG = "1234567890123456.78"
TOP = "from decimal import Decimal\nimport pandas as pd"
ROWS = 'rows = ctx.ref("source.s")\n'


@pytest.fixture
def amounts(project):
    project.source("s", {"K": "string", "V": "decimal(2)"}, [("a", "0.1"), ("a", LONG), ("b", "")])
    project.node("destination.out", "input: transform.t")
    return project


def node(project, body, declared=None):
    columns = f'columns={{"V": "{declared}"}}' if declared else ""
    python_node(project, "transform.t", body, f'inputs=["source.s"], {columns}', TOP)


def written(project, *options):
    project("run", *options)
    return [line.split(",")[-1].strip('"') for line in project.read("target/dev/outputs/out.csv").split()[1:]]


@pytest.mark.parametrize("frame", ["pandas", "arrow"])
def test_a_decimal_passes_through_unchanged(amounts, frame):
    node(amounts, f'return ctx.ref("source.s", frame="{frame}")')
    assert written(amounts) == ["0.10", LONG, ""]
    assert column_types(amounts, "transform.t")["V"] == "decimal(2)"


def test_later_steps_add_up_what_python_returned(amounts, engine):
    node(amounts, ROWS + 'return rows[["V"]]', "decimal(2)")
    amounts.node("summarize.total", "input: transform.t\naggregates: {V: SUM(V)}")
    amounts.node("destination.out", "input: summarize.total")
    assert written(amounts, "--engine", engine) == ["1234567890123456.88"]


@pytest.mark.parametrize(
    ("value", "declared", "expected"),
    [
        ("rows.V.fillna(0.0)", "decimal(2)", ["0.10", LONG, "0.00"]),
        ("rows.V.fillna(0)", "decimal(3)", ["0.100", LONG + "0", "0.000"]),
        ('rows.V[1:2] * Decimal("1.00000000000001")', None, ["1234567890123469.1256789012345678"]),
        ("rows.V[:1] / 3", None, ["0.0333333333333333"]),
        ("rows.V[:1]", "number", ["0.1"]),
        ("rows.V[:2] * 100", "integer", ["10", "123456789012345678"]),
        ("[0.1 + 0.2, -0.0, None, 2.5, 1e15]", "decimal(2)", ["0.30", "0.00", "", "2.50", f"{10**15}.00"]),
        ("[12345678901.23]", "decimal(6)", ["12345678901.230000"]),
        ("[123456789012345678]", "decimal(2)", ["123456789012345678.00"]),
        ("[None]", "decimal(2)", [""]),
    ],
)
def test_what_is_returned_keeps_its_digits(amounts, value, declared, expected):
    node(amounts, ROWS + f'return pd.DataFrame({{"V": {value}}})', declared)
    assert written(amounts) == expected


@pytest.mark.parametrize(
    ("value", "message", "help"),
    [
        ("[1.005]", "contains `1.005`", ".round(2)"),
        ('[Decimal("1.005")]', "contains `1.005`", 'quantize(Decimal("0.01")'),
        ("rows.V.astype(float)", "contains `1234567890123456.8`", "a float holds only 15 digits"),
        ("rows.V * 1.1", "TypeError", 'Decimal("1.1")'),
        ("rows.V / rows.V.astype(float)", "TypeError", ".astype(float)"),
        ("rows.V[:2].round(1) * 1.5", "TypeError", "`Decimal` values"),
    ],
)
def test_a_value_that_is_not_the_declared_decimal_stops_with_the_fix(amounts, value, message, help):
    node(amounts, ROWS + f'return pd.DataFrame({{"V": {value}}})', "decimal(2)")
    error = run_error(amounts)
    assert message in error["message"]
    assert help in error["help"]


def test_a_custom_node_takes_a_decimal_as_numeric(amounts):
    custom_node(
        amounts,
        "c",
        "inputs: [source.s]\nsettings: {form: {column: V}}",
        controls='column=nd.ColumnSelector(data_types="Numeric")',
        body="return inputs[0].with_columns(pl.col(form.column.value) + 1)",
    )
    amounts.node("destination.out", "input: custom.c")
    assert written(amounts) == ["1.10", "1234567890123457.78", ""]


@pytest.mark.parametrize(
    ("value", "warns"),
    [
        ("v / v.sum()", True),
        ("v * pl.lit(Decimal('0.5'))", True),
        ("v * -2", False),
        ("v.cast(pl.Decimal(38, 8)) / 3", False),
        ("v.cast(pl.Float64) / 3", False),
    ],
)
def test_a_run_warns_where_polars_may_have_rounded(amounts, value, warns):
    body = f'v = pl.col("V")\nreturn inputs[0].with_columns(New={value})'
    custom_node(amounts, "c", "inputs: [source.s]", body=body, top="from decimal import Decimal")
    found = amounts("inspect", "custom.c", "--format", "json").json["diagnostics"]
    messages = [each["message"] for each in found if each["code"] == "polars-rounds"]
    assert [message.partition(":")[0] for message in messages] == ["`New` may have been rounded"] * warns


def test_a_model_learns_from_decimals(project):
    rows = [(f"{n}.25", f"{2 * n}.50") for n in range(20)] + [("30.25", "")]
    project.source("s", {"X": "decimal(2)", "Y": "decimal(2)"}, rows)
    keys = "input: source.s\ntarget: Y\nfeatures: [X]\nalgorithm: linear\ntask: "
    project.node("model.m", keys + "regression")
    assert project.rows("model.m")[-1]["Prediction"] == pytest.approx(60.5)
    assert column_types(project, "model.m")["Y"] == "decimal(2)"
    project.node("model.m", keys + "classification")
    assert project.codes() == ["type-mismatch"]
