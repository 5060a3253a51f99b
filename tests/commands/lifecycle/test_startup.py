"""A command imports only what it needs."""

import subprocess

import pytest

from support import SAVFLOW


@pytest.mark.parametrize(
    "command", ["draft sample top --input orders", "dry-run --no-preview", "check", "build", "diff", "ls"]
)
def test_a_command_that_reads_no_data_loads_no_engine_and_no_importer(sales, command):
    process = [SAVFLOW[0], "-X", "importtime", *SAVFLOW[1:], *command.split()]
    log = subprocess.run(process, cwd=sales.root, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "savflow.api" in loaded
    assert loaded.isdisjoint({"duckdb", "savflow.engine.session", "savflow.importing"})
