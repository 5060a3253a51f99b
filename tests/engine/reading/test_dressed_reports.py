"""Generated reports and plain tables, from untouched drafts. SAVFLOW_REPORTS=500 is the full count."""

import os
import shutil
from decimal import Decimal

from dressed_reports import plain_table, report, value_of
from savflow import Project
from savflow.core.diagnostics import SavflowError

FIRST = int(os.environ.get("SAVFLOW_FIRST_REPORT", "0"))
SEEDS = range(FIRST, FIRST + int(os.environ.get("SAVFLOW_REPORTS", "20")))


def outcome(project, dressed, is_new=True):
    """`right`, or else `stopped`, `warned` or `wrong`."""
    project.write(f"data/{dressed.name}", dressed.content)
    try:
        if is_new:
            shutil.rmtree(project.root / "seeknal", ignore_errors=True)
            drafted = Project(project.root).draft(
                "source", "s", from_file=project.root / "data" / dressed.name
            )
            project.write("seeknal/sources/s.yml", drafted.path.read_bytes())
            drafted.path.unlink()
        found = Project(project.root).inspect("source.s", limit=0)
    except SavflowError:
        return "stopped"
    columns = [
        [str(float(cell)) if isinstance(cell, Decimal | int) else cell for cell in column]
        for column in zip(*found.rows, strict=True)
    ]
    wanted = [[value_of(line, key) for line in dressed.lines] for key in dressed.columns]
    wanted = [
        [str(float(cell)) if isinstance(cell, Decimal) else cell for cell in column] for column in wanted
    ]
    if all(column in columns for column in wanted):
        return "right"
    is_warned = any(warning.code != "upload-differs" for warning in found.warnings)
    lacks_only_groups = sum(column not in columns for column in wanted) == 1
    is_offered = lacks_only_groups and "set `fill_down: " in project.read("seeknal/sources/s.yml")
    return "warned" if is_warned or is_offered else "wrong"


def test_reports_come_back_right_this_month_and_next(project):
    outcomes = {
        seed: (outcome(project, report(seed)), outcome(project, report(seed, 2), False)) for seed in SEEDS
    }
    failed = {seed: both for seed, both in outcomes.items() if both != ("right", "right")}
    right = [sum(both[month] == "right" for both in outcomes.values()) for month in (0, 1)]
    print(f"of {len(SEEDS)}, {right[0]} are right, and {right[1]} next month: {failed}")
    assert not any("wrong" in both for both in failed.values()), failed
    assert min(right) >= 0.95 * len(SEEDS), failed


def test_plain_tables_lose_no_row_and_draw_no_stop(project):
    outcomes = {seed: outcome(project, plain_table(seed)) for seed in SEEDS}
    assert {seed: found for seed, found in outcomes.items() if found != "right"} == {}
