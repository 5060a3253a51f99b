"""Adds secrets to a project's `.env`, and makes sure that git ignores the files that contain them."""

from collections.abc import Mapping
from pathlib import Path

from savflow.core.diagnostics import failure
from savflow.core.files import write_atomically
from savflow.core.secrets import ENV_FILE, OWNER_ONLY
from savflow.project.git import git_succeeds, in_repository
from savflow.state.paths import confined
from savflow.state.secrets import parse_secrets, stored_secrets
from savflow.state.transaction import content_of, locked

_IGNORE_FILE = ".gitignore"


def store_secrets(root: Path, secrets: Mapping[str, str]) -> None:
    """Adds a line for each that has no value yet. The lines that are there stay as they are."""
    if not secrets:
        return
    with locked(root):
        content = extended_env_file(root, secrets)
        if not _env_file_is_ignored(root):
            ignore = confined(root, _IGNORE_FILE)
            write_atomically(ignore, _with_lines(content_of(ignore), f"{ENV_FILE}\n"))
        write_atomically(root / ENV_FILE, content, OWNER_ONLY)


def extended_env_file(root: Path, secrets: Mapping[str, str]) -> bytes:
    """The new content of `.env`. Raises if the secrets would not be safe there."""
    path = confined(root, ENV_FILE)
    if in_repository(root.resolve()) and git_succeeds(path, "ls-files", "--error-unmatch"):
        message = f"git tracks `{ENV_FILE}`, so no secret was put there, and nothing was written"
        raise failure("tracked-secret", message, f"run `git rm --cached {ENV_FILE}`, and try again")
    stored = stored_secrets(root)
    secrets = {name: value for name, value in secrets.items() if stored.get(name) != value}
    quoted = {name: value.replace("\\", "\\\\").replace("'", "\\'") for name, value in secrets.items()}
    content = _with_lines(content_of(path), "".join(f"{name}='{text}'\n" for name, text in quoted.items()))
    if not secrets.items() <= parse_secrets(content).items():
        message = "new lines at the end of this file cannot be read back, so nothing was written"
        raise failure("invalid-value", message, "look for a quote that is not closed", file=ENV_FILE)
    return content


def git_would_add(path: Path) -> bool:
    """Whether a file there is tracked, or would be after `git add`."""
    return in_repository(path.resolve()) and not git_succeeds(path, "check-ignore", "--quiet")


def _env_file_is_ignored(root: Path) -> bool:
    if in_repository(root.resolve()):
        return not git_would_add(root / ENV_FILE)
    # There may be a repository later.
    return ENV_FILE.encode() in (content_of(root / _IGNORE_FILE) or b"").splitlines()


def _with_lines(content: bytes | None, lines: str) -> bytes:
    ended = content + b"\n" if content and not content.endswith(b"\n") else content
    return (ended or b"") + lines.encode()
