"""Checks and runs formulas directly: going through a project would take one query for each."""

from datetime import datetime

import duckdb
import pyarrow
import pytest

from savflow.core.columns import DECIMALS, Column, Schema, type_named
from savflow.core.diagnostics import Report
from savflow.core.dialect import Dialect
from savflow.core.parameters import read_parameter
from savflow.formula import check
from savflow.formula.sql import to_sql

NOW = datetime(2025, 3, 12, 9, 30)
COLUMNS = {
    "a": "number",
    "b": "number",
    "i": "integer",
    "j": "integer",
    "m": "decimal(2)",
    "n": "decimal(2)",
    "rate": "decimal(6)",
    "s": "string",
    "t": "string",
    "d": "date",
    "e": "date",
    "at": "datetime",
    "ok": "boolean",
    "Order Date": "date",
    "Cost/Unit": "number",
    "End": "date",
    "Größe": "string",
}
ARROW_TYPES = {
    "string": pyarrow.string(),
    "integer": pyarrow.int64(),
    "number": pyarrow.float64(),
    **{each: pyarrow.decimal128(38, each.scale) for each in DECIMALS},
    "date": pyarrow.date32(),
    "datetime": pyarrow.timestamp("us"),
    "boolean": pyarrow.bool_(),
}


def schema_of(columns, open=False):
    return Schema((Column(name, type_named(type_)) for name, type_ in columns.items()), open)


@pytest.fixture
def checked():
    """Gives a formula checked against `COLUMNS`, and the findings."""

    def run(text, *, condition=False, savant_file=False, open=False, **parameters):
        values = {name: read_parameter(v) if isinstance(v, str) else v for name, v in parameters.items()}
        report = Report(values, savant_file)
        return check(text, schema_of(COLUMNS, open), report, condition=condition), report.findings

    return run


@pytest.fixture
def evaluate():
    """Runs formulas in one query. Gives each one's values, and asserts that they have the checked type."""

    def run(engine, formulas, **data):
        columns = {name: COLUMNS[name] for name in data}
        arrays = {
            f"c_{name}": pyarrow.array(values, ARROW_TYPES[columns[name]]) for name, values in data.items()
        }
        rows = pyarrow.table({"place": range(max(map(len, data.values()), default=1)), **arrays})
        dialect = Dialect(engine, NOW)
        selected = [
            to_sql(text, lambda name: (f"c_{name}", type_named(columns[name])), dialect) for text in formulas
        ]
        select = ", ".join(f"{sql} AS r{index}" for index, sql in enumerate(selected))
        result = _fetch(engine, f"SELECT place, {select} FROM formula_rows", rows).sort_by("place")
        values = {}
        for text, column in zip(formulas, result.columns[1:], strict=True):
            wanted = ARROW_TYPES[check(text, schema_of(columns), Report()).type]
            assert str(column.type).replace(", tz=UTC", "") == str(wanted), text
            values[text] = column.cast(wanted).to_pylist()
        return values

    return run


def _fetch(engine, select, rows):
    if engine == "spark":
        from savflow.engine.spark import spark_session

        spark_session().createDataFrame(rows).createOrReplaceTempView("formula_rows")
        return spark_session().sql(select).toArrow()
    with duckdb.connect() as connection:
        connection.execute("SET TimeZone = 'UTC'")
        connection.register("formula_rows", rows)
        return connection.sql(select).to_arrow_table()
