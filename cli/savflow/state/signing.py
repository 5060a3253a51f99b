"""Signs stored state with a key that only this user has, so that state from anyone else does not count."""

import os
from contextlib import suppress
from functools import cache
from hashlib import blake2b
from pathlib import Path

from savflow.core.files import acquire_lock, write_atomically

_KEY_BYTES = 32


def signature(purpose: str, content: bytes) -> str:
    """`purpose` keeps what was signed for one use from being accepted for another."""
    signer = blake2b(purpose.encode() + b"\0", key=_key(user_folder()), digest_size=32)
    signer.update(content)
    return signer.hexdigest()


def signed(purpose: str, content: bytes) -> bytes:
    return signature(purpose, content).encode() + b"\n" + content


def write_signed(path: Path, purpose: str, content: bytes) -> None:
    write_atomically(path, signed(purpose, content))


def read_signed(path: Path, purpose: str) -> bytes | None:
    """None if the file is missing, damaged, or was not written by this user."""
    with suppress(OSError):
        if not path.is_symlink():  # it could lead to a device that never ends
            claimed, _, content = path.read_bytes().partition(b"\n")
            if claimed == signature(purpose, content).encode():
                return content
    return None


def user_folder() -> str:
    return os.path.join(os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state"), "savflow")


@cache
def _key(folder: str) -> bytes:
    """Made on first use. Where it cannot be stored, it lasts for this process, and caches start empty."""
    path, new = Path(folder, "key"), os.urandom(_KEY_BYTES)
    with suppress(OSError):
        if path.is_absolute():  # a relative one would be looked up in the project
            if not path.exists() or path.stat().st_size != _KEY_BYTES:
                _store_key(path, new)
            return path.read_bytes()
    return new


def _store_key(path: Path, key: bytes) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with acquire_lock(path.with_name("key.lock")):  # two first commands must end up with the same key
        if not path.exists() or path.stat().st_size != _KEY_BYTES:
            write_atomically(path, key, mode=0o600)
