"""A Python node that gives one value, and ways to see whether and why it ran."""

import json
import sqlite3
import sys
from contextlib import closing

import openpyxl
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
import pytest

from python_files import python_node
from runs import OUTPUTS, lines

traced = pytest.mark.skipif(sys.platform != "linux", reason="only Linux reports a process's system calls")
READERS = ["polars", "duckdb", "python-calamine"]
TOP = "import glob, os, pathlib, random, sys, time; import numpy as np, pandas as pd"


def rate_node(project, body, arguments="", dependencies=()):
    """`body` starts on line 8, and its last statement gives the one value of report.csv."""
    *statements, value = body.split("; ")
    code = "; ".join([*statements, f"return pd.DataFrame({{'Rate': [str({value})]}})"])
    python_node(project, "source.rate", code, arguments, top=TOP, dependencies=dependencies)
    project.node("filter.kept", 'input: source.rate\nwhere: Rate != ""')
    project.node("destination.report", "input: filter.kept\nfile: report.csv")


def rate(project, *options):
    project("run", *options)
    [line] = lines(project)
    return line


def why(project, node="source.rate"):
    [plan] = [it for it in project("plan", "--format", "json").json["nodes"] if it["node"] == node]
    return plan["reason"]


def inputs(project):
    return {it["path"]: it["sha256"] for it in json.loads(project.read(f"{OUTPUTS}/manifest.json"))["inputs"]}


def save(project, name, value):
    """A table with one `Rate`, in the format that the name asks for."""
    path, table = project.write(f"data/{name}", f"Rate\n{value}\n"), pa.table({"Rate": [value]})
    if path.suffix == ".parquet":
        pyarrow.parquet.write_table(table, path)
    elif path.suffix == ".arrow":
        pyarrow.feather.write_feather(table, path)
    elif path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        book.active["A1"], book.active["A2"] = "Rate", str(value)
        book.save(path)
    elif path.suffix == ".db":
        path.unlink()
        with closing(sqlite3.connect(path)) as database:
            database.execute(f"CREATE TABLE rates AS SELECT {value} AS Rate")
    return path
