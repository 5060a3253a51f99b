"""Where savflow keeps things in a project, and the check that every write there goes through."""

import os
from pathlib import Path, PurePath

from savflow.core.diagnostics import failure

STATE_FOLDER = ".seeknal/state"
TARGET_FOLDER = "target"
CACHE_FOLDER = f"{TARGET_FOLDER}/cache"
# A clone can contain a folder that looks like a bare repository, whose config would name programs to run.
GIT = ("git", "-c", "safe.bareRepository=explicit")


def confined(root: Path, path: str | PurePath) -> Path:
    """`root / path`, unless writing there could reach outside `root` or into `.git`.

    No part of it may be a link, even to another place in the project: a cache folder that is a link to
    `data/` would have its "old files" deleted.
    """
    parts = PurePath(path).parts
    if PurePath(path).anchor or ".." in parts or in_git_folder(PurePath(path)):
        message = f"`{path}` is outside the project or in `.git`, so nothing was written"
        raise failure("unsafe-path", message, "use a plain name, with no `..`")
    real_root = Path(os.path.realpath(root))
    if _is_linked(real_root / path):
        steps = (PurePath(*parts[:count]) for count in range(1, len(parts) + 1))
        link = next(step for step in steps if _is_linked(real_root / step))
        message = (
            f"`{shown_name(root / link, Path.cwd())}` is a link, and savflow does not write through links"
        )
        raise failure("unsafe-path", message, "delete the link, or replace it with a real file or folder")
    return root / path


def replaceable(root: Path, path: str | PurePath) -> Path:
    """As `confined`, for a file that is replaced by renaming. That may be a link: it is not followed."""
    if in_git_folder(PurePath(path)) or PurePath(path).name == "..":
        return confined(root, path)
    return confined(root, PurePath(path).parent) / PurePath(path).name


def in_git_folder(path: PurePath) -> bool:
    # macOS and Windows ignore case, and Windows also a trailing dot or space.
    return any(part.lower().rstrip(". ") == ".git" for part in path.parts)


def shown_name(path: Path, root: Path) -> str:
    """From the project's root if it is inside, so that a project can be moved."""
    return (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()


def _is_linked(path: Path) -> bool:
    # `realpath` also sees a Windows junction, and `islink` a link that leads back to itself.
    return Path(os.path.realpath(path)) != path or os.path.islink(path)
