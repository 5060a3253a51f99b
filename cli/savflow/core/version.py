"""Which savflow this is."""

import os
from functools import cache
from hashlib import sha256

from savflow.core import registry

VERSION = "0.2.0.dev0"


@cache
def code_fingerprint() -> str:
    """Changes whenever savflow's own code does, so that other code's caches are not used."""
    digest = sha256(VERSION.encode())
    folders = [os.path.dirname(os.path.dirname(__file__)), registry.data_folder("registry")]
    while folders:
        for entry in sorted(os.scandir(folders.pop()), key=lambda entry: entry.name):
            if not entry.is_dir():
                status = entry.stat()
                digest.update(f"{entry.name} {status.st_size} {status.st_mtime_ns}".encode())
            elif entry.name != "__pycache__":
                folders.append(entry.path)
    return digest.hexdigest()
