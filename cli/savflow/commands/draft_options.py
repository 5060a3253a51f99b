"""The arguments that `dry-run` and `apply` share."""

from pathlib import Path
from typing import Annotated

import typer

from savflow.commands.options import complete_node
from savflow.core.diagnostics import SavflowError
from savflow.project.drafts import drafted_nodes
from savflow.project.folder import find_root


def complete_draft() -> list[str]:
    try:
        return sorted(drafted_nodes(find_root(Path.cwd())))
    except SavflowError:
        return []


Drafts = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[DRAFT]...",
        help="A path, a file name or a node id. All drafts by default.",
        autocompletion=complete_draft,
    ),
]
Removals = Annotated[
    list[str] | None,
    typer.Option(
        "--rm",
        metavar="NODE",
        help="Remove this node in the same change. Repeatable.",
        autocompletion=complete_node,
    ),
]
