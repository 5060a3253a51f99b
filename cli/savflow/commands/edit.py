"""`savflow edit`."""

from savflow.commands import output
from savflow.commands.options import Format, NodeArgument, open_project
from savflow.render.text import shown_path


def command(node: NodeArgument, format: Format = "text") -> None:
    """Copy an applied node to a draft, with its comments. To edit savflow.yml, give `workflow` as NODE."""
    project = open_project()
    drafts = project.edit(node)
    if format == "json":
        paths = [draft.relative_to(project.root).as_posix() for draft in drafts]
        output.finish(True, {"ok": True, "path": paths[0], "paths": paths})
    for draft in drafts:
        output.say(f"Wrote {shown_path(draft)}")
    output.suggest("dry-run", reason="once you have changed it")
