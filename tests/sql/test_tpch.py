"""The queries are not ours to publish, so SAVFLOW_TPCH_QUERIES names a folder of the 22 .sql files."""

import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import duckdb
import pytest

from sql_oracle import SQL_TYPES, difference, oracle, through_savant

TABLES = "customer|lineitem|nation|orders|partsupp|part|region|supplier"


def with_refs(sql):
    """Names each table through `ref`, wherever it follows FROM, JOIN or a comma in a FROM clause."""

    def in_clause(clause):
        return re.sub(
            rf"(?i)(^FROM|\bJOIN|,)(\s+)({TABLES})\b",
            lambda found: f"{found[1]}{found[2]}ref('source.{found[3].lower()}')",
            clause[0],
        )

    return re.sub(r"(?is)\bFROM\b.*?(?=\b(?:WHERE|GROUP|SELECT)\b|\)|$)", in_clause, sql)


def test_every_tpch_query_becomes_savant_steps_that_give_duckdbs_rows(project):
    folder = os.environ.get("SAVFLOW_TPCH_QUERIES")
    generator = shutil.which("tpchgen-cli", path=sysconfig.get_path("scripts"))
    if not folder or not generator:
        pytest.skip("needs tpchgen-cli, and the folder of TPC-H queries that SAVFLOW_TPCH_QUERIES names")
    scale = os.environ.get("SAVFLOW_TPCH_SCALE", "0.01")
    subprocess.run([generator, "csv", "-s", scale, "--output-dir", project.root / "data"], check=True)
    own_types = {sql_type: type_ for type_, sql_type in SQL_TYPES.items()}
    tables = {}
    for file in (project.root / "data").iterdir():
        described = duckdb.execute("DESCRIBE FROM read_csv(?)", [str(file)]).fetchall()
        tables[file.stem] = {name: own_types[sql_type] for name, sql_type, *_ in described}
        declared = "".join(f"  {name}: {type_}\n" for name, type_ in tables[file.stem].items())
        project.node(f"source.{file.stem}", f"path: data/{file.name}\ncolumns:\n{declared}")
    files = sorted(Path(folder).glob("*.sql"))
    queries = {f"q{number}": with_refs(file.read_text()) for number, file in enumerate(files, start=1)}

    local, results = through_savant(project, tables, queries)

    assert (len(results), local) == (22, [])
    connection = oracle(project, tables)
    connection.execute("SET threads = 1")  # or two sums of the same floats may differ, and find no maximum
    differences = {name: difference(connection, queries[name], file) for name, file in results.items()}
    assert {name: found for name, found in differences.items() if found} == {}
