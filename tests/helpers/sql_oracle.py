"""Holds queries against DuckDB: they are built, the workflow file is imported again, and that is run."""

import math
import re
from decimal import Decimal

import duckdb

from support import Folder

SQL_TYPES = {
    "string": "VARCHAR",
    "integer": "BIGINT",
    "number": "DOUBLE",
    "date": "DATE",
    "datetime": "TIMESTAMP",
    "boolean": "BOOLEAN",
}


def add_query(project, name, sql):
    """A transform that reads what its `ref` calls name. The query starts on the file's fifth line."""
    inputs = ", ".join(dict.fromkeys(re.findall(r"ref\('([\w.]+)'\)", sql)))
    lines = "".join(f"  {line}\n" for line in sql.strip().splitlines())
    text = f"kind: transform\nname: {name}\ninputs: [{inputs}]\nsql: |\n{lines}"
    project.write(f"seeknal/transforms/{name}.yml", text.encode())


def oracle(project, tables):
    """DuckDB on the project's CSV files. `tables` gives each one's columns and types."""
    connection = duckdb.connect()
    connection.execute("SET ieee_floating_point_ops = false; SET error_on_division_by_zero = false")
    connection.execute("CREATE MACRO ref(name) AS TABLE FROM query_table(name); CREATE SCHEMA source")
    for name, columns in tables.items():
        types = {column: SQL_TYPES[type_] for column, type_ in columns.items()}
        reading = f"read_csv(?, header = true, auto_detect = false, columns = {types})"
        connection.execute(f"CREATE TABLE source.{name} AS FROM {reading}", [str(_data(project, name))])
    return connection


def through_savant(project, tables, queries):
    """The names of the queries that stayed local, and a Parquet file of each other's rows."""
    for name, sql in queries.items():
        add_query(project, name, sql)
    local = [found["node"].split(".")[1] for found in project.diagnostics() if found["code"] == "local-sql"]
    for name in local:
        (project.root / f"seeknal/transforms/{name}.yml").unlink()
    lowered = [name for name in queries if name not in local]
    for name in lowered:
        project.node(f"destination.out_{name}", f"input: transform.{name}\nfile: {name}.csv")
    built = project("build", "--format", "json").json
    assert built["local"] == []
    project("check", built["path"])

    imported = Folder(project.root.parent / "imported")
    project("import", built["path"], imported.root)
    imported("run", *(f"--source=source.{table}={_data(project, table)}" for table in tables))
    files = {}
    for name in lowered:
        [source] = re.findall(r"(?m)^input: (\S+)", imported.read(f"seeknal/destinations/out_{name}.yml"))
        files[name] = imported.root / f"target/intermediate/{source}.parquet"
    return local, files


def difference(connection, sql, file):
    """How a file's columns and rows differ from a query's; None if they agree to a relative 1e-9."""
    query = f"FROM ({sql.strip().rstrip(';')}\n)"
    expected, found = (
        connection.execute(f"DESCRIBE {each}").fetchall() for each in (query, f"FROM '{file}'")
    )
    if [(row[0], _family(row[1])) for row in expected] != [(row[0], _family(row[1])) for row in found]:
        return f"columns {[row[:2] for row in found]}, not {[row[:2] for row in expected]}"
    expected, found = (_sorted(connection.execute(each).fetchall()) for each in (query, f"FROM '{file}'"))
    if len(expected) != len(found):
        return f"{len(found)} rows, not {len(expected)}"
    for wanted, row in zip(expected, found, strict=True):
        if not all(map(_close, wanted, row)):
            return f"the row {row}, not {wanted}"
    return None


def _data(project, table):
    return project.root / "data" / f"{table}.csv"


def _family(sql_type):
    kinds = {"INT": "BIGINT", "DECIMAL": "DOUBLE", "NULL": "VARCHAR"}
    return next((family for mark, family in kinds.items() if mark in sql_type), sql_type)


def _sorted(rows):
    def key(value):
        return value is None, float(f"{value:.7e}") if isinstance(value, float) else value

    plain = [tuple(float(cell) if isinstance(cell, Decimal) else cell for cell in row) for row in rows]
    return sorted(plain, key=lambda row: [key(cell) for cell in row])


def _close(one, other):
    if isinstance(one, float) and isinstance(other, float):
        return math.isclose(one, other, rel_tol=1e-9, abs_tol=1e-12)
    return one == other
