"""Reads a project's files at any git revision without a checkout, and commits chosen files."""

from __future__ import annotations

import hashlib
import os
import shutil
from collections.abc import Iterable
from io import BytesIO
from pathlib import Path
from subprocess import PIPE
from typing import TYPE_CHECKING

from savflow.core.diagnostics import SavflowError, failure, suggestion
from savflow.graph.model import NODES_FOLDER, SETTINGS_FILE, Files
from savflow.project.folder import defines_workflow, repository_top
from savflow.state.paths import GIT

if TYPE_CHECKING:
    from git import Git

_DEFINITION = ("--", SETTINGS_FILE, NODES_FOLDER)
_LINK_MODE = b"120000"


def in_repository(root: Path) -> bool:
    """Whether git is installed and `root` is in a repository. Starts no process."""
    return bool(repository_top(root) and shutil.which("git"))


def start_repository(folder: Path) -> None:
    """Runs `git init`, unless git is not installed or the folder is already in a repository."""
    if shutil.which("git") and not repository_top(folder):
        _git_in(folder).init()


def git_succeeds(path: Path, *command: str) -> bool:
    """Whether a git command succeeds for one path, whose folder need not exist."""
    path = path.parent.resolve() / path.name
    folder = next(folder for folder in path.parents if folder.is_dir())
    arguments = [*GIT, *command, "--", f"./{path.relative_to(folder).as_posix()}"]
    status, _, _ = _git_in(folder).execute(arguments, with_extended_output=True, with_exceptions=False)
    return status == 0


def _git_in(folder: Path) -> Git:
    from git import Git  # slow to load, and most commands do not run git

    return Git(folder)


class Repository:
    """Runs git in the project's root, so paths are relative to the project even in a subfolder."""

    def __init__(self, root: Path, working: Files | None = None) -> None:
        """Pass the files on disk as `working`, so that unchanged ones need not be read from git."""
        if not in_repository(root):
            help = suggestion(
                "install git and run `git init`; snapshots work without it, and {command} lists them",
                "history",
            )
            raise failure("no-git", "the project is not in a git repository, or git is not installed", help)
        self._git = _git_in(root)
        self._working = working or {}
        self._blobs = {
            hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False)
            .hexdigest()
            .encode(): content
            for content in self._working.values()
        }

    def resolve(self, revision: str) -> str | None:
        """The commit that a revision names, if it names one."""
        if not revision or revision.startswith("-") or "\0" in revision:
            return None
        found = self._run("rev-parse", "--verify", "--quiet", f"{revision}^{{commit}}", may_find_nothing=True)
        return found.decode().strip() or None

    def files_at(self, revision: str) -> dict[str, bytes]:
        """The files that defined the workflow; none if the project did not exist yet."""
        listing = self._run("ls-tree", "-r", "-z", self._required(revision), *_DEFINITION)
        blob_ids, linked = {}, {}
        for entry in filter(None, listing.split(b"\0")):
            about, _, name = entry.partition(b"\t")
            (mode, object_type, blob_id), path = about.split(), os.fsdecode(name)
            if mode == _LINK_MODE and path in self._working:
                linked[path] = self._working[path]  # git stores only the link's target
            elif object_type == b"blob" and defines_workflow(path):
                blob_ids[path] = blob_id
        self._fetch(sorted(set(blob_ids.values()) - self._blobs.keys()))
        return {path: self._blobs[blob_id] for path, blob_id in blob_ids.items()} | linked

    def merge_base(self, first: str, second: str) -> str:
        """The old side of `first...second`."""
        found = self._run("merge-base", self._required(first), self._required(second), may_find_nothing=True)
        if not found:
            help = "in a shallow clone, fetch more history; or name two revisions without `...`"
            raise failure("unknown-revision", f"`{first}` and `{second}` share no commit", help)
        return found.decode().strip()

    def commits(self) -> list[str]:
        """The ids of the commits, on any branch, that changed the workflow's files, newest first."""
        options = ("--all", "--full-history", "--no-show-signature", "--format=%H")
        return self._run("log", *options, *_DEFINITION).decode().split()

    def commit(self, written: Iterable[str], deleted: Iterable[str], message: str) -> str | None:
        """Commits only these paths, whatever else is staged. None if git already has them as they are."""
        paths = [*written]
        if deleted := list(deleted):
            paths += map(os.fsdecode, filter(None, self._run("ls-files", "-z", "--", *deleted).split(b"\0")))
        if not paths:
            return None
        self._run("add", "--", *paths)
        staged = self._run(
            "diff", "--cached", "--name-only", "--no-renames", "--relative", "-z", "--", *paths
        )
        if not staged:
            return None
        changed = map(os.fsdecode, filter(None, staged.split(b"\0")))
        self._run("commit", "--quiet", "--only", "--file=-", "--", *changed, given=message.encode())
        return self.resolve("HEAD")

    def _required(self, revision: str) -> str:
        if commit := self.resolve(revision):
            return commit
        help = "name a branch, tag or commit; `git log --oneline` lists commits"
        raise failure("unknown-revision", f"git has no revision `{revision}`", help)

    def _fetch(self, blob_ids: list[bytes]) -> None:
        if not blob_ids:
            return
        answer = BytesIO(self._run("cat-file", "--batch", given=b"\n".join(blob_ids) + b"\n"))
        for blob_id in blob_ids:
            size = answer.readline().split()[-1]
            if not size.isdigit():
                raise _git_failed("cat-file", f"the object {blob_id.decode()} is missing")
            self._blobs[blob_id] = answer.read(int(size) + 1)[:-1]

    def _run(self, *arguments: str, given: bytes = b"", may_find_nothing: bool = False) -> bytes:
        # Held until it has ended: GitPython stops a process whose handle is dropped.
        handle = self._git.execute([*GIT, *arguments], istream=PIPE, as_process=True)
        printed, complaint = handle.communicate(given)
        found_nothing = may_find_nothing and (handle.returncode == 1 or not complaint)
        if handle.returncode and not found_nothing:
            raise _git_failed(arguments[0], (complaint or printed).decode(errors="replace").strip())
        return bytes(printed)


def _git_failed(command: str, complaint: str) -> SavflowError:
    return failure("git-failed", f"`git {command}` failed", complaint)
