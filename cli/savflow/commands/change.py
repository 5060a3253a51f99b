"""What `rm`, `mv`, `bind` and `restore` share."""

from typing import Annotated

import typer

from savflow.commands import output
from savflow.core.diagnostics import errors_in
from savflow.render.change import changed_as_json, changed_lines
from savflow.results import Changed

# These commands take a snapshot first, so they never ask. They accept --yes for the sake of scripts.
IgnoredYes = Annotated[bool, typer.Option("--yes", "-y", hidden=True)]


def finish_change(changed: Changed, format: str, *, with_diff: bool = True) -> None:
    if format == "json":
        output.finish(True, changed_as_json(changed))
    output.show(changed_lines(changed, with_diff))
    output.suggest("check" if errors_in(changed.diagnostics) else "build")
