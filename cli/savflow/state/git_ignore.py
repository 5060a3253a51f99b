"""Keeps a run's outputs out of git, wherever they are written."""

import glob
import os
from collections.abc import Collection
from fnmatch import fnmatchcase
from pathlib import Path

from savflow.state.batches import log_path
from savflow.state.journal import STAGING_PREFIX
from savflow.state.transaction import content_of

IGNORE_FILE = ".gitignore"
_HEADING = b"# Outputs of savflow, which hold real data."


def ignore_file_for(folder: Path, names: Collection[str], patterns: Collection[str]) -> bytes | None:
    """What the folder's `.gitignore` must become for git to ignore these files. None if it already does.

    A folder with only outputs is ignored whole. In any other, the user's files stay visible to git.
    A name that may come from the data is covered by one of the glob `patterns`, since git may track the list.
    """
    if not any((parent / ".git").exists() for parent in (folder, *folder.parents)):
        return None
    old = content_of(folder / IGNORE_FILE) or b""
    lines = old.splitlines()
    if b"*" in lines:
        return None
    if _contains_only(folder, {*names, *(log_path(Path(name)).as_posix() for name in names)}):
        return _HEADING + b"\n*\n"
    # With those of destinations that have since been removed.
    patterns = [
        *patterns,
        *(os.fsdecode(line[1:]) for line in lines if line.startswith(b"/") and b"*" in line),
    ]
    wanted = [f"/{_pattern_for(name, patterns)}" for name in sorted(names)]
    wanted += [log_path(Path("*")).name, *([] if old else [f"/{IGNORE_FILE}"])]
    if not (missing := [line for line in dict.fromkeys(map(os.fsencode, wanted)) if line not in lines]):
        return None
    heading = [] if _HEADING in lines else [_HEADING]
    start = old if old.endswith(b"\n") or not old else old + b"\n"
    return start + b"".join(line + b"\n" for line in (*heading, *missing))


def _pattern_for(name: str, patterns: Collection[str]) -> str:
    matching = (each for each in patterns if fnmatchcase(name, each) and each.count("/") == name.count("/"))
    return next(matching, glob.escape(name))


def _contains_only(folder: Path, names: set[str]) -> bool:
    for parent, subfolders, files in os.walk(folder):
        subfolders[:] = [name for name in subfolders if not name.startswith(STAGING_PREFIX)]
        if any(Path(parent, file).relative_to(folder).as_posix() not in names for file in files):
            return False
    return True
