"""Receives the system calls that a node's process reports, and lets each go on. See `runtime/seccomp.py`."""

from __future__ import annotations

import fcntl
import json
import os
import select
import socket
import struct
import subprocess
from contextlib import suppress

from savflow.engine.python.recorder import Recorder
from savflow.runtime.seccomp import architecture

# From linux/seccomp.h and linux/fcntl.h.
_RECEIVE, _SEND, _ID_VALID, _SET_FLAGS = 0xC0502100, 0xC0182101, 0x40082102, 0x40082104
_NOTIFICATION, _RESPONSE = struct.Struct("QIIiIQ6Q"), struct.Struct("QqiI")
_CONTINUE = _SYNC_WAKE_UP = 1
_AT_FDCWD = -100
_PATH_MAX = 4096
_SOCKET_TYPE = 0xF
_UNIX = struct.pack("H", socket.AF_UNIX)

_NETWORK = "it uses the network"
# These take no folder ahead of a path.
_OLDER_CALLS = {"open", "creat", "stat", "lstat", "access", "readlink", "chdir", "mkdir", "rmdir", "unlink"}
_POLL = 5  # milliseconds between looks at whether the process has ended


def follow(process: subprocess.Popen[bytes], channel: socket.socket, recorder: Recorder) -> None:
    """Returns once the process has ended, or has said that it cannot be traced."""
    message, listeners, _, _ = socket.recv_fds(channel, 2**16, 1)
    if not listeners:
        return
    recorder.ignore(json.loads(message))
    machine = architecture()
    assert machine
    names = {number: name for name, number in machine.calls.items()}
    with open(listeners[0], "rb", buffering=0) as listener:
        with suppress(OSError):  # from Linux 6.6, this makes each call several times quicker
            fcntl.ioctl(listener, _SET_FLAGS, _SYNC_WAKE_UP)
        waiting = select.poll()
        waiting.register(listener, select.POLLIN)
        while process.poll() is None:
            for _, events in waiting.poll(_POLL):
                if events & select.POLLHUP:  # no process is left to make a call
                    return
                with suppress(FileNotFoundError, InterruptedError):  # a signal took the call back
                    _answer(listener.fileno(), names, recorder)


def _answer(listener: int, names: dict[int, str], recorder: Recorder) -> None:
    notification = fcntl.ioctl(listener, _RECEIVE, bytes(_NOTIFICATION.size))
    call, thread, _, number, _, _, *arguments = _NOTIFICATION.unpack(notification)
    try:
        _record(names[number], arguments, _Thread(thread), recorder)
    except OSError:
        fcntl.ioctl(listener, _ID_VALID, struct.pack("Q", call))  # raises if the thread has only ended
        recorder.disable_cache("this system does not let savflow see which files it reads")
    fcntl.ioctl(listener, _SEND, _RESPONSE.pack(call, 0, 0, _CONTINUE))


def _record(call: str, arguments: list[int], thread: _Thread, recorder: Recorder) -> None:
    if call == "rename":
        call, arguments = "renameat", [_AT_FDCWD, arguments[0], _AT_FDCWD, arguments[1]]
    elif call in _OLDER_CALLS:
        arguments = [_AT_FDCWD, *arguments]
    first, second, third, fourth = arguments[:4]
    match call:
        case "execve" | "execveat":
            recorder.disable_cache("it starts a program")
        case "io_uring_setup":
            recorder.disable_cache("it reads through io_uring, where savflow cannot see")
        case "socket":
            # A stream counts once it is connected: urllib3 makes one on import, only to test for IPv6.
            if first != socket.AF_UNIX and second & _SOCKET_TYPE != socket.SOCK_STREAM:
                recorder.disable_cache(_NETWORK)
        case "listen":
            recorder.disable_cache(_NETWORK)
        case "connect":
            # To look up a user's name, glibc tries a local service that is seldom there.
            address = thread.memory(second, min(third, _PATH_MAX))
            file = os.fsdecode(address[2:].partition(b"\0")[0])
            if address.startswith(_UNIX) and file.startswith("/") and not os.path.exists(file):
                recorder.looked_at(file)
            else:
                recorder.disable_cache(_NETWORK)
        case "getdents" | "getdents64":
            recorder.listed(thread.folder(first))
        case _:
            if path := thread.path(first, second):  # with none, it is about a file that is open already
                _record_path(call, path, third, fourth, thread, recorder)


def _record_path(call: str, path: str, third: int, fourth: int, thread: _Thread, recorder: Recorder) -> None:
    match call:
        case "open" | "openat":
            recorder.opened(path, third)
        case "openat2":
            recorder.opened(path, struct.unpack("Q", thread.memory(third, 8))[0])
        case "creat":
            recorder.opened(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
        case "mkdir" | "mkdirat":
            recorder.made_folder(path)
        case "renameat" | "renameat2":
            recorder.renamed(path, thread.path(third, fourth))
        case _:
            recorder.looked_at(path)


class _Thread:
    """A thread that is waiting in a system call."""

    def __init__(self, number: int) -> None:
        self._proc = f"/proc/{number}"

    def memory(self, address: int, size: int) -> bytes:
        file = os.open(f"{self._proc}/mem", os.O_RDONLY)
        try:
            # On ARM, the top byte of an address is a tag.
            return os.pread(file, size, address & (2**56 - 1))
        finally:
            os.close(file)

    def folder(self, argument: int) -> str:
        [descriptor] = struct.unpack("i", struct.pack("I", argument & 0xFFFFFFFF))
        return os.readlink(
            f"{self._proc}/cwd" if descriptor == _AT_FDCWD else f"{self._proc}/fd/{descriptor}"
        )

    def path(self, folder: int, address: int) -> str:
        name = os.fsdecode(self.memory(address, _PATH_MAX).partition(b"\0")[0]) if address else ""
        return name if not name or name.startswith("/") else f"{self.folder(folder)}/{name}"
