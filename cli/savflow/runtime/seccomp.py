"""Has Linux report each file, socket and program that this process opens, from Python or from compiled code.

The process then waits in each such system call until savflow has looked at it. Nothing is forbidden.
See `man 2 seccomp_unotify`.
"""

from __future__ import annotations

import ctypes
import os
import struct
import sys
from typing import NamedTuple


class Architecture(NamedTuple):
    audit_id: int
    seccomp: int  # the number of that system call
    calls: dict[str, int]  # those to report


_NEWER_CALLS = {"io_uring_setup": 425, "openat2": 437, "faccessat2": 439}  # numbered alike everywhere
_ARCHITECTURES = {
    "x86_64": Architecture(0xC000003E, 317, {
        "open": 2, "stat": 4, "lstat": 6, "access": 21, "socket": 41, "connect": 42, "listen": 50,
        "execve": 59, "getdents": 78, "chdir": 80, "rename": 82, "mkdir": 83, "rmdir": 84, "creat": 85,
        "unlink": 87, "readlink": 89, "getdents64": 217, "openat": 257, "mkdirat": 258, "newfstatat": 262,
        "unlinkat": 263, "renameat": 264, "readlinkat": 267, "faccessat": 269, "renameat2": 316,
        "execveat": 322, "statx": 332, **_NEWER_CALLS,
    }),
    "aarch64": Architecture(0xC00000B7, 277, {
        "mkdirat": 34, "unlinkat": 35, "renameat": 38, "faccessat": 48, "chdir": 49, "openat": 56,
        "getdents64": 61, "readlinkat": 78, "newfstatat": 79, "socket": 198, "listen": 201, "connect": 203,
        "execve": 221, "renameat2": 276, "execveat": 281, "statx": 291, **_NEWER_CALLS,
    }),
}  # fmt: skip

# From linux/bpf_common.h, linux/seccomp.h, linux/prctl.h and linux/fcntl.h.
_LOAD, _IF_EQUAL, _IF_BITS, _RETURN = 0x20, 0x15, 0x45, 0x06
_NUMBER, _ARCH, _FOURTH_ARGUMENT = 0, 4, 40  # offsets in `struct seccomp_data`
_ALLOW, _NOTIFY = 0x7FFF0000, 0x7FC00000
_SET_MODE_FILTER = 1
_TSYNC, _NEW_LISTENER, _TSYNC_ESRCH, _WAIT_KILLABLE_RECV = 1, 8, 16, 32
_PR_SET_NO_NEW_PRIVS = 38
_AT_EMPTY_PATH = 0x1000


def architecture() -> Architecture | None:
    is_supported = sys.platform == "linux" and sys.maxsize > 2**32
    return _ARCHITECTURES.get(os.uname().machine) if is_supported else None


def install() -> int | None:
    """The file descriptor that the reports arrive on, or None if this system cannot make them."""
    if (machine := architecture()) is None:
        return None
    libc = ctypes.CDLL(None)
    instructions = _filter(machine)
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *each) for each in instructions))
    program = struct.pack("HP", len(instructions), ctypes.addressof(code))
    libc.prctl(*map(ctypes.c_long, (_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)))
    every_thread = _NEW_LISTENER | _TSYNC | _TSYNC_ESRCH  # Linux 5.7
    for flags in (every_thread | _WAIT_KILLABLE_RECV, every_thread):  # 5.19 keeps signals out of the wait
        listener: int = libc.syscall(*map(ctypes.c_long, (machine.seccomp, _SET_MODE_FILTER, flags)), program)
        if listener >= 0:
            return listener
    return None


def _filter(machine: Architecture) -> list[tuple[int, int, int, int]]:
    """Each instruction is an operation, how many to skip if true and if false, and an operand."""
    numbers = list(machine.calls.values())
    return [
        (_LOAD, 0, 0, _ARCH),
        (_IF_EQUAL, 0, len(numbers) + 4, machine.audit_id),
        (_LOAD, 0, 0, _NUMBER),
        # glibc calls `fstat` this way. It is frequent, and is about a file that is open already.
        (_IF_EQUAL, 0, 2, machine.calls["newfstatat"]),
        (_LOAD, 0, 0, _FOURTH_ARGUMENT),
        (_IF_BITS, len(numbers), len(numbers) + 1, _AT_EMPTY_PATH),
        *((_IF_EQUAL, len(numbers) - index, 0, number) for index, number in enumerate(numbers)),
        (_RETURN, 0, 0, _ALLOW),
        (_RETURN, 0, 0, _NOTIFY),
    ]
