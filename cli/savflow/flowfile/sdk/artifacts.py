"""Objects that custom nodes hand on. A node leaves a list of its changes, which later nodes replay."""

from __future__ import annotations

import pickle
from collections.abc import Iterable
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import cloudpickle

from savflow.runtime.protocol import quoted


class StoredArtifact(NamedTuple):
    scope: str  # `flow` or `global`
    name: str
    version: int | None
    content: bytes | None  # None records a deletion
    info: dict[str, Any]


class Artifacts:
    def __init__(self, inherited: Iterable[str]) -> None:
        self.changes: list[StoredArtifact] = []
        self._present: list[StoredArtifact] = []
        for path in inherited:
            for change in pickle.loads(Path(path).read_bytes()):
                self._apply(change)

    def versions(self, scope: str, name: str | None = None) -> list[StoredArtifact]:
        return [each for each in self._present if each.scope == scope and name in (None, each.name)]

    def publish(self, scope: str, name: str, value: Any, tags: Iterable[str] = ()) -> int:
        content, kind = cloudpickle.dumps(value), type(value)
        version = max((each.version or 0 for each in self.versions(scope, name)), default=0) + 1
        number = max((each.info["id"] for each in self.versions(scope)), default=0) + 1
        info = {
            "id": number,
            "type_name": kind.__name__,
            "module": kind.__module__,
            "python_type": f"{kind.__module__}.{kind.__name__}",
            "size_bytes": len(content),
            "tags": list(tags),
        }
        self._record(StoredArtifact(scope, name, version, content, info))
        return int(number)

    def read(self, scope: str, name: str, version: int | None = None) -> Any:
        return pickle.loads(self._find(scope, name, version).content or b"")

    def delete(self, scope: str, name: str, version: int | None = None) -> None:
        self._find(scope, name, version)
        self._record(StoredArtifact(scope, name, version, None, {}))

    def described(self, scope: str) -> list[SimpleNamespace]:
        return [
            SimpleNamespace(name=each.name, version=each.version, **_SERVER_FIELDS, **each.info)
            for each in self.versions(scope)
        ]

    def _find(self, scope: str, name: str, version: int | None) -> StoredArtifact:
        for each in self.versions(scope, name)[::-1]:
            if version in (None, each.version):
                return each
        known = quoted(dict.fromkeys(each.name for each in self.versions(scope)))
        raise KeyError(
            f"there is no artifact `{name}` (present: {known}); "
            "the node that publishes it must be upstream, or be named under `artifacts`"
        )

    def _record(self, change: StoredArtifact) -> None:
        self.changes.append(change)
        self._apply(change)

    def _apply(self, change: StoredArtifact) -> None:
        if change.content is not None:
            self._present.append(change)
            return
        for each in self.versions(change.scope, change.name):
            if change.version in (None, each.version):
                self._present.remove(each)


# What only Flowfile's server could fill in.
_SERVER_FIELDS = {
    **dict.fromkeys(("node_id", "flow_id", "owner_id", "source_registration_id"), -1),
    **dict.fromkeys(("created_at", "namespace_id")),
    **dict.fromkeys(("persisted", "persist_pending"), False),
    "status": "active",
    "serialization_format": "pickle",
}
