"""`savflow rm`."""

from savflow.commands.change import IgnoredYes, finish_change
from savflow.commands.options import Format, NodeArgument, open_project


def command(node: NodeArgument, yes: IgnoredYes = False, format: Format = "text") -> None:
    """Remove a node that nothing depends on, with its bindings. `savflow restore` brings it back."""
    finish_change(open_project().remove(node), format, with_diff=False)
