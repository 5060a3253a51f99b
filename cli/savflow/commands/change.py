"""What `rm`, `mv`, `bind` and `restore` share."""

from typing import Annotated

import typer

from savflow.commands import output
from savflow.core.diagnostics import errors_in
from savflow.render.change import changed_as_json, changed_lines
from savflow.results import Changed

# These commands keep what they replace, so they do not ask. A script may still pass --yes to all alike.
NeedlessYes = Annotated[bool, typer.Option("--yes", "-y", hidden=True)]


def finish_change(changed: Changed, format: str, *, with_diff: bool = True) -> None:
    if format == "json":
        output.finish(True, changed_as_json(changed))
    output.show(changed_lines(changed, with_diff))
    output.suggest("check" if errors_in(changed.diagnostics) else "build")
