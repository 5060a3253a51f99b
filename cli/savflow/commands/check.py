"""`savflow check`."""

from __future__ import annotations

from savflow.commands import output
from savflow.commands.options import Env, Format, Params, Strict, open_project
from savflow.core.diagnostics import counted


def command(strict: Strict = False, env: Env = None, param: Params = None, format: Format = "text") -> None:
    """Check every node's keys, columns and types. Reads no data."""
    workflow = open_project(env, param).compile()
    ok = not (workflow.diagnostics if strict else workflow.errors)
    if format == "json":
        output.finish(ok, {"ok": ok, "diagnostics": workflow.diagnostics})
    output.show_diagnostics(workflow.diagnostics)
    output.say(f"Checked {counted(len(workflow.nodes), 'node')}: {output.tally(workflow.diagnostics)}.")
    if ok:
        output.suggest_next("savflow build")
    output.finish(ok)
