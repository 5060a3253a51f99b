"""The tables of `ls` and `history`."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from savflow.core.diagnostics import counted
from savflow.render.text import Lines, table_lines
from savflow.results import NodeSummary

if TYPE_CHECKING:
    from savflow.state.snapshots import Snapshot


def node_lines(nodes: Sequence[NodeSummary]) -> Lines:
    if nodes:
        rows = [
            [node.id, node.title, f"{len(node.columns)}{'+' if node.open else ''}", ", ".join(node.inputs)]
            for node in nodes
        ]
        yield from table_lines(["Node", "Title", "Columns", "Reads"], rows, right={2}, cut=False)
        yield ""
    yield f"{counted(len(nodes), 'node')}."


def snapshot_lines(snapshots: Sequence[Snapshot], most: int | None) -> Lines:
    rows = [
        (each.id, _local_time(each.time), each.action, each.environment, each.summary)
        for each in snapshots[:most]
    ]
    yield from table_lines(("snapshot", "time", "action", "env", "change"), rows, cut=False)
    if older := len(snapshots) - len(rows):
        yield f"and {older:,} older; `--limit 0` lists all"


def _local_time(utc: str) -> str:
    return f"{datetime.fromisoformat(utc).astimezone():%Y-%m-%d %H:%M:%S}"
