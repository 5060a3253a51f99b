"""What `watch` reports after each save."""

import time

from savflow.engine.reports import RunReport
from savflow.render.diagnostics import diagnostic_lines, tally
from savflow.render.diff import diff_as_json, diff_lines
from savflow.render.drafts import dry_run_as_json, dry_run_lines
from savflow.render.run import run_lines
from savflow.render.text import Lines, Styled, shown_path
from savflow.results import DryRun, Interrupted, Rebuilt

Outcome = Rebuilt | DryRun | RunReport | Interrupted


def outcome_as_json(outcome: Outcome) -> dict[str, object]:
    if isinstance(outcome, Rebuilt):
        changes = diff_as_json(outcome.diff) if outcome.diff else {}
        return {"event": "build", **outcome.build._asdict(), **changes}
    if isinstance(outcome, DryRun):
        return {"event": "dry-run", **dry_run_as_json(outcome)}
    if isinstance(outcome, Interrupted):
        return {"event": "error", "ok": False, "diagnostics": outcome.diagnostics}
    return {"event": "run", **outcome._asdict()}


def outcome_lines(outcome: Outcome) -> Lines:
    yield Styled(f"\n[{time.strftime('%H:%M:%S')}]", "cyan")
    if isinstance(outcome, Rebuilt):
        yield from _rebuilt_lines(outcome)
    elif isinstance(outcome, DryRun):
        yield from dry_run_lines(outcome)
    elif isinstance(outcome, Interrupted):
        yield from diagnostic_lines(outcome.diagnostics)
    else:
        yield from run_lines(outcome)


def _rebuilt_lines(rebuilt: Rebuilt) -> Lines:
    build, counts = rebuilt.build, tally(rebuilt.build.diagnostics)
    yield from diagnostic_lines(rebuilt.new_diagnostics)
    if rebuilt.diff:
        yield from diff_lines(rebuilt.diff)
    if build.path:
        yield Styled(
            f"Built {shown_path(build.path)} in {rebuilt.seconds * 1000:,.0f} ms: {counts}.", "green"
        )
    else:
        yield Styled(f"Not built: {counts}. The last good file is untouched.", "red")
