"""Copies under `.seeknal/state/` of files that a run could not make again."""

import shutil
import time
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from savflow.core.diagnostics import failure
from savflow.state.batches import read_log
from savflow.state.paths import STATE_FOLDER, TARGET_FOLDER, confined, shown_name

APPENDED_FOLDER = f"{STATE_FOLDER}/appended"
REPLACED_FOLDER = f"{STATE_FOLDER}/replaced"


def appended_copy(root: Path, file: Path) -> Path | None:
    """Where an appended file is also kept, if it is in `target/`, which people delete freely."""
    if not file.is_relative_to(root / TARGET_FOLDER):
        return None
    return confined(root, APPENDED_FOLDER / file.relative_to(root / TARGET_FOLDER))


def lost_appended_files(root: Path, folder: Path, pattern: str) -> Iterator[tuple[Path, Path]]:
    """Each file that matches `pattern` and is missing from `folder`, with its kept copy."""
    if not (copies := appended_copy(root, folder)):
        return
    for copy in sorted(copies.glob(pattern)):
        name = copy.relative_to(copies)
        if confined(folder, name).exists():
            continue
        if not any(batch.is_trusted for batch in read_log(confined(copies, name)).batches):
            message = f"`{name}` is missing, and the copy of it that is kept here was not written by you"
            help = f"if you know its rows, move it to `{shown_name(folder, root)}`; otherwise delete it"
            raise failure("untrusted-copy", message, help, file=shown_name(copy, root))
        yield folder / name, copy


def new_backup_folder(root: Path) -> Path:
    """For the files that one run replaces. It is named for the time, in UTC."""
    name = f"{REPLACED_FOLDER}/{time.strftime('%Y-%m-%dT%H%M%S', time.gmtime())}"
    folders = (confined(root, f"{name}-{number}" if number > 1 else name) for number in count(1))
    return next(folder for folder in folders if not folder.exists())


def keep_copy(root: Path, path: Path, new: bytes) -> Path | None:
    """Before `new` is written to a file that the user named. None if nothing of theirs would be lost."""
    if not path.is_file() or path.is_relative_to(root / TARGET_FOLDER) or path.read_bytes() == new:
        return None
    copy = new_backup_folder(root) / path.name
    copy.parent.mkdir(parents=True)
    shutil.copy2(path, copy)
    return copy
