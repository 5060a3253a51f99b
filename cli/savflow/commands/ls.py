"""`savflow ls`."""

from typing import Annotated

import typer

from savflow.commands import output
from savflow.commands.options import Env, Format, complete_node, open_project
from savflow.core.diagnostics import SavflowError
from savflow.render.listings import node_lines


def command(
    selector: Annotated[
        str | None,
        typer.Argument(
            help="`+node`, `node+`, `tag:x`, `kind:x`, `group:x`, `changed:REV`, or a word to find.",
            autocompletion=complete_node,
        ),
    ] = None,
    search: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Only nodes with this text in their file.")
    ] = None,
    kind: Annotated[str | None, typer.Option(metavar="KIND", help="Only nodes of this kind.")] = None,
    tag: Annotated[str | None, typer.Option(metavar="TAG", help="Only nodes with this tag.")] = None,
    column: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only nodes that have this output column.")
    ] = None,
    env: Env = None,
    format: Format = "text",
) -> None:
    """List the nodes in the order that they run."""
    project = open_project(env)
    try:
        nodes = project.nodes(selector, text=search, column=column)
    except SavflowError as error:
        is_word = selector and not set(selector) & set("+:,")
        if search or not is_word or not error.diagnostics[0].code.endswith("-node"):
            raise
        nodes = project.nodes(text=selector, column=column)
    nodes = [node for node in nodes if kind in (None, node.kind) and tag in (None, *node.tags)]
    if format == "json":
        output.finish(True, {"nodes": nodes})
    output.show(node_lines(nodes))
    if nodes:
        output.suggest("inspect", nodes[-1].id)
    elif selector or search or kind or tag or column:
        output.suggest("ls", reason="all of them")
    else:
        output.suggest("draft", "source", "NAME", "--from", "FILE")
