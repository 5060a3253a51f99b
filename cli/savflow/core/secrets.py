"""References such as `${SAVFLOW_SECRET_CRM_TOKEN}`, used in place of a value that is kept out of git."""

import re
from collections.abc import Container, Iterable, Mapping
from dataclasses import fields, is_dataclass, replace
from itertools import count
from typing import Any

from savflow.core.diagnostics import Diagnostic

ENV_FILE = ".env"
OWNER_ONLY = 0o600  # the mode of a file with secrets in it
# Only variables with this prefix can be named, so a cloned project cannot ask for AWS_SECRET_ACCESS_KEY.
PREFIX = "SAVFLOW_SECRET_"
OPENING = "${" + PREFIX
REFERENCE = rf"\$\{{({PREFIX}[A-Za-z0-9_]+)\}}"

_LONGEST_PART = 30


def reference(name: str) -> str:
    return "${" + name + "}"


def names_in(contents: Iterable[bytes]) -> list[str]:
    """The secrets that some files refer to."""
    opening = OPENING.encode()
    found = (re.findall(REFERENCE.encode(), content) for content in contents if opening in content)
    return sorted({name.decode() for names in found for name in names})


def new_name(owner: str, label: str, taken: Container[str]) -> str:
    """As in `SAVFLOW_SECRET_GET_RATES_API_KEY`, numbered if that is taken."""
    parts = ("_".join(re.findall("[A-Z0-9]+", part.upper()))[:_LONGEST_PART] for part in (owner, label))
    stem = PREFIX + ("_".join(part.rstrip("_") for part in parts if part) or "VALUE")
    return next(name for n in count(1) if (name := stem if n == 1 else f"{stem}_{n}") not in taken)


def filled(value: Any, secrets: Mapping[str, str]) -> Any:
    """A text, a JSON value or a step, with each reference replaced. Raises `KeyError` for a missing one."""
    if isinstance(value, str):
        return re.sub(REFERENCE, lambda match: secrets[match[1]], value) if OPENING in value else value
    if isinstance(value, dict):
        return {filled(key, secrets): filled(entry, secrets) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return getattr(value, "_make", type(value))(filled(entry, secrets) for entry in value)
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{f.name: filled(getattr(value, f.name), secrets) for f in fields(value)})
    return value


def missing_secret(name: str, files: Mapping[str, bytes]) -> Diagnostic:
    help = f"add the line `{name}='…'` to `{ENV_FILE}`, or set that environment variable"
    return at_reference(
        Diagnostic("error", "missing-secret", f"the secret `{name}` has no value", help), name, files
    )


def at_reference(found: Diagnostic, name: str, files: Mapping[str, bytes]) -> Diagnostic:
    """Places a diagnostic at a secret's first reference."""
    for path, content in sorted(files.items()):
        if (start := content.find(reference(name).encode())) >= 0:
            return found._replace(file=path, line=content.count(b"\n", 0, start) + 1)
    return found
