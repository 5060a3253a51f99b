"""What each tool tells a client about its effects, so that the client knows when to ask the user."""

from mcp.types import ToolAnnotations


def _hints(
    *, read_only: bool = False, destructive: bool = False, idempotent: bool = False, open_world: bool = False
) -> ToolAnnotations:
    return ToolAnnotations(
        read_only_hint=read_only,
        destructive_hint=destructive,
        idempotent_hint=idempotent,
        open_world_hint=open_world,
    )


READING = _hints(read_only=True, idempotent=True)
# A tool that can execute a Python node is open-world: the node installs packages, and may use the network.
CHANGING = {
    "draft_node": _hints(idempotent=True),
    "dry_run_draft": _hints(open_world=True),
    "apply_draft": _hints(destructive=True, idempotent=True),
    "edit_node": _hints(destructive=True, idempotent=True),
    "run_pipeline": _hints(destructive=True, open_world=True),
    "inspect_output": _hints(open_world=True),
    "build_workflow": _hints(idempotent=True),
}
