"""`savflow mv`."""

from typing import Annotated

import typer

from savflow.commands.change import IgnoredYes, finish_change
from savflow.commands.options import Format, NodeArgument, open_project


def command(
    node: NodeArgument,
    name: Annotated[str, typer.Argument(metavar="NAME", help="Its new name: letters, digits and `_`.")],
    yes: IgnoredYes = False,
    format: Format = "text",
) -> None:
    """Rename a node, and every reference to it in nodes, drafts, bindings, the canvas and test cases."""
    finish_change(open_project().rename(node, name), format)
