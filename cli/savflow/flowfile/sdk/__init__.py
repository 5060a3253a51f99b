"""As much of Flowfile's node SDK as a custom node's file can see."""

from __future__ import annotations

import re

_DESIGNER = "flowfile_core.flowfile.node_designer"
# Every path that the SDK is imported by.
MODULES = (
    "flowfile.node_designer",
    "flowfile_core.types",
    *(
        package + module
        for package in ("shared.node_designer", _DESIGNER)
        for module in ("", ".custom_node", ".ui_components", ".types", "._type_registry")
    ),
)
# With the packages that lead to them.
PACKAGES = ("flowfile", "flowfile_core", "flowfile_core.flowfile", "shared")


def variables_for(secret: str) -> tuple[str, ...]:
    """The environment variables that may contain a secret: `api-key`, or else `API_KEY`."""
    return tuple(dict.fromkeys((secret, re.sub(r"\W", "_", secret).upper())))
