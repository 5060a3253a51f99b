"""`manifest.json`: what an auditor needs to repeat a run. Identical runs give identical bytes."""

from __future__ import annotations

import subprocess
from pathlib import Path
from typing import Any

from savflow.core.version import VERSION
from savflow.engine.ledger import write_json
from savflow.engine.reports import RunReport
from savflow.engine.runs import Run
from savflow.graph.model import NODES_FOLDER, SETTINGS_FILE, join_reference

MANIFEST_FILE = "manifest.json"


def write_manifest(run: Run, report: RunReport) -> Path | None:
    """A run that has neither an output nor a control to its name leaves the last manifest standing."""
    judged = any(control.violations is not None for control in report.controls)
    if not report.outputs and not judged:
        return None
    settings, folder = run.workflow.settings, run.folders.outputs
    commit, modified = _git_state(run.session.root)
    readings = {reading for entry in run.execution.entries.values() for reading in entry.clock.values()}
    manifest: dict[str, Any] = {
        "workflow": settings.spec.get("name"),
        "ok": report.ok,
        "savflow": VERSION,
        "engine": run.session.options.engine,
        "environment": settings.environment,
        "commit": commit,
        "modified": modified,
        "as_of": max(readings, key=len, default=None),
        "parameters": {name: parameter.text for name, parameter in settings.parameters.items()},
        "inputs": [
            {"node": node, "path": file.name, "sha256": file.sha256}
            for node, compiled in run.extent.nodes.items()
            for placed in compiled.steps
            for file in run.extent.tasks.files.get(placed.key, ())
        ],
        "row_counts": {
            join_reference(outcome.node, branch): rows
            for outcome in report.nodes
            for branch, rows in {"": outcome.row_count, **(outcome.branches or {})}.items()
            if rows is not None
        },
        "scores": {outcome.node: outcome.scores for outcome in report.nodes if outcome.scores},
        "checks": [{**control._asdict(), "passed": control.violations == 0} for control in report.controls],
        "warnings": [
            {"node": found.node, "code": found.code, "message": found.message}
            for found in report.diagnostics
            if found.severity == "warning"
        ],
        "outputs": [
            {"path": file.path.relative_to(folder).as_posix(), "nodes": file.nodes, "sha256": file.sha256}
            for file in report.outputs
        ],
        "unfinished": [
            {"node": outcome.node, "status": outcome.status, "reason": outcome.reason}
            for outcome in report.nodes
            if outcome.reason
        ],
    }
    write_json(folder / MANIFEST_FILE, manifest)
    return folder / MANIFEST_FILE


def _git_state(root: Path) -> tuple[str | None, bool | None]:
    """The commit, and whether the workflow's files differ from it. Importing GitPython takes longer."""
    status = ["status", "--porcelain=v2", "--branch", "--no-ahead-behind", "--untracked-files=normal"]
    command = ["git", "--no-optional-locks", *status, "--", SETTINGS_FILE, NODES_FOLDER]
    try:
        lines = subprocess.run(command, cwd=root, capture_output=True, check=True).stdout.splitlines()
    except (OSError, subprocess.CalledProcessError):  # no git, or no repository
        return None, None
    commit = next(line for line in lines if line.startswith(b"# branch.oid")).split()[-1].decode()
    return commit if commit != "(initial)" else None, any(not line.startswith(b"#") for line in lines)
