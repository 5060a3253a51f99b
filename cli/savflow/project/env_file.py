"""Adds secrets to a project's `.env`, and makes sure that git ignores the files that contain them."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from savflow.core.diagnostics import Diagnostic, failure
from savflow.core.files import write_atomically
from savflow.core.secrets import ENV_FILE, OWNER_ONLY
from savflow.project.folder import repository_top
from savflow.project.git import git_succeeds, in_repository
from savflow.state.git_ignore import IGNORE_FILE
from savflow.state.paths import confined, shown_name
from savflow.state.secrets import parse_secrets, stored_secrets
from savflow.state.transaction import content_of, locked


@contextmanager
def storing_secrets(root: Path, secrets: Mapping[str, str]) -> Iterator[None]:
    """Adds a line for each that has no value yet, if the block succeeds. Any refusal comes before it."""
    if not secrets:
        yield
        return
    with locked(root):
        content = extended_env_file(root, secrets)
        with _ignoring(root, root / ENV_FILE):
            yield
        write_atomically(root / ENV_FILE, content, OWNER_ONLY)


@contextmanager
def ignoring_export(root: Path, export: Path) -> Iterator[list[Diagnostic]]:
    """Keeps an export with secrets out of the project's repository, if the block succeeds, and says so."""
    root, export = root.resolve(), export.resolve()
    name = shown_name(export, root)
    is_inside = export.is_relative_to(root)
    if (is_inside or repository_top(export) == repository_top(root)) and git_would_add(export):
        if _is_tracked(export):
            message = f"`{name}` contains secrets, and git tracks it, so nothing was written"
            help = "run `git rm --cached` on it, and change the secrets if it was ever pushed"
            raise failure("tracked-secret", message, help)
        if not is_inside:
            message = f"`{name}` contains secrets, and git does not ignore it, so nothing was written"
            raise failure(
                "tracked-secret", message, "move it out of the repository, or add it to `.gitignore`"
            )
    if not is_inside or _is_ignored(export):
        yield []
        return
    with _ignoring(root, export):
        message = f"`{name}` contains secrets, so it was added to `{IGNORE_FILE}`"
        yield [Diagnostic("warning", "export-ignored", message, "delete it when you no longer need it")]


def extended_env_file(root: Path, secrets: Mapping[str, str]) -> bytes:
    """The new content of `.env`. Raises if the secrets would not be safe there."""
    path = confined(root, ENV_FILE)
    if _is_tracked(path):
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


@contextmanager
def _ignoring(root: Path, file: Path) -> Iterator[None]:
    """The line goes at the end of the file's own folder's list, where no other line can override it."""
    if _is_ignored(file):
        yield
        return
    ignore = confined(root, file.relative_to(root).with_name(IGNORE_FILE))
    yield
    if not _is_ignored(file):  # the block may have written such a list
        write_atomically(ignore, _with_lines(content_of(ignore), f"{_ignore_line(file)}\n"))


def _is_tracked(path: Path) -> bool:
    return in_repository(path.resolve()) and git_succeeds(
        path, "--literal-pathspecs", "ls-files", "--error-unmatch"
    )


def _is_ignored(file: Path) -> bool:
    if in_repository(file.resolve()):
        return not git_would_add(file)
    # There may be a repository later.
    return os.fsencode(_ignore_line(file)) in (content_of(file.with_name(IGNORE_FILE)) or b"").splitlines()


def _ignore_line(file: Path) -> str:
    """`.env` is ignored at every depth. Any other name may also be that of a tracked file further down."""
    return file.name if file.name == ENV_FILE else "/" + re.sub(r"[\\*?\[]| $", r"\\\g<0>", file.name)


def _with_lines(content: bytes | None, lines: str) -> bytes:
    ended = content + b"\n" if content and not content.endswith(b"\n") else content
    return (ended or b"") + lines.encode(errors="surrogateescape")
