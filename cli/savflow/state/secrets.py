"""Reads the values of secrets, from the environment and from a project's `.env`."""

import os
from io import StringIO
from pathlib import Path

from savflow.core.diagnostics import failure
from savflow.core.secrets import ENV_FILE, PREFIX
from savflow.state.signing import signature


def read_secrets(root: Path) -> dict[str, str]:
    """The environment wins. An empty value counts as none: CI gives that for a secret that is not set."""
    given = {name: value for name, value in os.environ.items() if name.startswith(PREFIX) and value}
    return stored_secrets(root) | given


def stored_secrets(root: Path) -> dict[str, str]:
    """Those in `.env`. A link is not followed: in a clone, it could lead to another project's secrets."""
    path = root / ENV_FILE
    return parse_secrets(path.read_bytes()) if path.is_file() and not path.is_symlink() else {}


def secret_mark(name: str, value: str) -> str:
    """Recognises a value later. Without the user's own key, no guess can be tested against it."""
    return signature(f"secret {name}", value.encode(errors="replace"))[:16]


def parse_secrets(content: bytes) -> dict[str, str]:
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        help = "save the file again with the encoding UTF-8"
        raise failure("file-encoding", "the file is not UTF-8", help, file=ENV_FILE) from None
    if PREFIX not in text:
        return {}
    from dotenv import dotenv_values

    # With interpolation, a committed `.env` could copy any variable into a secret.
    values = dotenv_values(stream=StringIO(text, newline=""), interpolate=False)
    return {name: value for name, value in values.items() if name.startswith(PREFIX) and value}
