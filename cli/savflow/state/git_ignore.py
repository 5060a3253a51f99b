"""Keeps a run's outputs out of git, wherever they are written."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from pathlib import Path

from savflow.state.journal import STAGING_PREFIX
from savflow.state.transaction import content_of

IGNORE_FILE = ".gitignore"
_HEADING = b"# Outputs of savflow, which hold real data."


def ignore_file_for(folder: Path, names: Iterable[str]) -> bytes | None:
    """What the folder's `.gitignore` must become for git to ignore these files. None if it already does.

    A folder that holds only outputs is ignored whole. In any other, the user's files stay visible to git.
    """
    if not any((parent / ".git").exists() for parent in (folder, *folder.parents)):
        return None
    old = content_of(folder / IGNORE_FILE) or b""
    lines = old.splitlines()
    if b"*" in lines:
        return None
    names = sorted(names)
    if _holds_only(folder, set(names)):
        return _HEADING + b"\n*\n"
    own = [IGNORE_FILE] if not old else []
    patterns = [b"/" + os.fsencode(re.sub(r"[\\*?\[ ]", r"\\\g<0>", name)) for name in (*own, *names)]
    if not (missing := [pattern for pattern in patterns if pattern not in lines]):
        return None
    heading = [] if _HEADING in lines else [_HEADING]
    start = old if old.endswith(b"\n") or not old else old + b"\n"
    return start + b"".join(line + b"\n" for line in (*heading, *missing))


def _holds_only(folder: Path, names: set[str]) -> bool:
    for parent, subfolders, files in os.walk(folder):
        subfolders[:] = [name for name in subfolders if not name.startswith(STAGING_PREFIX)]
        if any(Path(parent, file).relative_to(folder).as_posix() not in names for file in files):
            return False
    return True
