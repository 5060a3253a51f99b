"""Fills in a kind's draft template."""

import re
import textwrap
from collections.abc import Mapping
from pathlib import Path

from savflow.core import registry
from savflow.core.diagnostics import failure
from savflow.core.yaml_write import block, inline
from savflow.project.folder import TEMPLATES_FOLDER


class RawText(str):
    """A value that goes into a template as it is, not as YAML."""


def render_template(root: Path, name: str, values: Mapping[str, object]) -> str:
    """The project's own template if it has one, else ours. A `$key` with no value stays as it is."""
    own = root / TEMPLATES_FOLDER / name
    file = own if own.is_file() else Path(registry.data_folder("templates")) / name
    try:
        text = file.read_text("utf-8-sig")
    except UnicodeDecodeError:
        help, path = "save the file again with the encoding UTF-8", f"{TEMPLATES_FOLDER}/{name}"
        raise failure("file-encoding", "the template is not UTF-8", help, file=path) from None

    def fill(match: re.Match[str]) -> str:
        margin, key = match["margin"], match["alone"] or match["key"]
        if key not in values:
            return match[0]
        value = values[key]
        if margin is None:
            return value if isinstance(value, RawText) else inline(value)
        if value and not isinstance(value, RawText):
            value = textwrap.dedent(block(value)) if isinstance(value, dict | list) else inline(value)
        return "".join(f"{margin}{line}".rstrip() + "\n" for line in str(value or "").splitlines())

    return re.sub(r"^(?P<margin> *(?:# +)?)\$(?P<alone>\w+)\n|\$(?P<key>\w+)", fill, text, flags=re.MULTILINE)
