"""Ways to end a command at one of its writes."""

import contextlib
import itertools
import os
import subprocess
import sys

import pytest

from support import Folder, files_in

# Forks for each write that the command makes, and kills the fork there, so that Python starts only once.
KILL_AT_EACH_WRITE = """
import itertools, os, shutil, signal, sys
from savflow.commands.app import run

writes, start, *arguments = sys.argv[1:]
os.chdir(shutil.copytree(start, start + "-whole"))
assert run(arguments) == 0
for fatal in itertools.count():
    os.chdir(shutil.copytree(start, f"{start}-killed-{fatal}"))
    if not os.fork():
        count = itertools.count()
        for name in writes.split():
            def dying(*given, write=getattr(os, name), **named):
                if next(count) == fatal:
                    os.kill(os.getpid(), signal.SIGKILL)
                return write(*given, **named)
            setattr(os, name, dying)
        os._exit(run(arguments))
    if os.wait()[1] == 0:
        break
"""


def killed_copies(project, command, writes):
    """A copy of the project after the whole command, and one after SIGKILL at each of its writes."""
    script = [sys.executable, "-c", KILL_AT_EACH_WRITE, " ".join(writes), project.root, *command]
    subprocess.run(script, check=True, capture_output=True)
    killed = files_in(project.root.parent, f"{project.root.name}-killed-*")
    in_order = sorted(killed, key=lambda folder: int(folder.name.rpartition("-")[2]))
    return Folder(project.root.with_name(f"{project.root.name}-whole")), list(map(Folder, in_order))


class Killed(BaseException):
    pass


@contextlib.contextmanager
def killed_at(is_fatal):
    """From the first rename for which `is_fatal(target)` holds, nothing is renamed or deleted any more."""
    dead = False

    def guard(write, renames):
        def guarded(*paths, **named):
            nonlocal dead
            dead = dead or (renames and is_fatal(os.fspath(paths[1])))
            if dead and not os.fspath(paths[0]).endswith("lock"):  # the system frees a dead process's locks
                raise Killed
            return write(*paths, **named)

        return guarded

    with pytest.MonkeyPatch.context() as patch, contextlib.suppress(Killed):
        for name in ("replace", "unlink", "rmdir"):
            patch.setattr(os, name, guard(getattr(os, name), name == "replace"))
        yield


def nth(number):
    """For `killed_at`: the rename with this number, from 0, outside the cache."""
    renames = itertools.count()
    return lambda target: "/cache/" not in target and next(renames) == number
