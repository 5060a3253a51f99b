"""Warns of a credential that is typed into one of the project's files."""

import re
from collections.abc import Iterator, Mapping

from savflow.core.diagnostics import Diagnostic
from savflow.core.secrets import ENV_FILE, new_name, reference
from savflow.graph.ids import NodeId, split_node_id
from savflow.savant.credentials import credentials_in, may_hold_credentials, values_in

TYPED_SECRET = "secret-in-file"
# Under other keys, `Password` or `Token` would be a column.
_FREE_FORM = ("savant", "config", "parameters", "environments")


def typed_secrets(
    path: str, content: bytes, spec: Mapping[str, object], node: NodeId
) -> Iterator[Diagnostic]:
    """Searches the text, comments included, and free-form settings by key. Never shows a value."""
    text = content.decode("utf-8-sig", "replace")
    if not may_hold_credentials(text):
        return
    found = {start: label for start, _, label in credentials_in(text)}
    free_form = {key: spec[key] for key in _FREE_FORM if key in spec}
    for value, label in values_in(free_form).items():
        # The value may be quoted or folded in the file, so search for its first word.
        word = re.match(r"[^\s\"'\\]*", value)
        at = re.search(rf"(?<!\w){re.escape(word[0] if word else '')}(?![A-Za-z0-9])", text)
        found.setdefault(at.start() if at else 0, label)
    for start, label in sorted(found.items()):
        name = new_name(split_node_id(node)[1], label, ())
        help = f"write `{reference(name)}` in its place, and add the line `{name}='…'` to `{ENV_FILE}`"
        if path.endswith(".py"):
            help = "read it from an environment variable, with `os.environ`"
        line, column = text.count("\n", 0, start) + 1, start - text.rfind("\n", 0, start)
        message = f"this looks like a credential (`{label}`), and git would keep it"
        yield Diagnostic("warning", TYPED_SECRET, message, help, node, None, path, line, column)
