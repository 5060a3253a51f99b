"""`flowfile_ctx`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NoReturn

import polars as pl

from savflow.flowfile.sdk.artifacts import Artifacts


class CatalogUnavailableError(RuntimeError):
    pass


class FlowfileContext:
    def __init__(self, artifacts: Artifacts, shared: Path, dry_run: bool) -> None:
        self.inputs: Sequence[pl.LazyFrame] = ()
        self._artifacts = artifacts
        self._shared = shared
        self._dry_run = dry_run

    def is_dry_run(self) -> bool:
        return self._dry_run

    def read_inputs(self) -> dict[str, list[pl.LazyFrame]]:
        return {"main": list(self.inputs)}

    def read_input(self, name: str = "main") -> pl.LazyFrame:
        return pl.concat(self._named(name))

    def read_first(self, name: str = "main") -> pl.LazyFrame:
        return self._named(name)[0]

    def publish_output(self, df: Any, name: str = "main") -> None:
        """As in Flowfile, what `process` returns takes its place."""

    def publish_artifact(self, name: str, obj: Any, preview: bool = False) -> None:
        if self._artifacts.versions("flow", name):
            raise ValueError(f"there is already an artifact `{name}`; delete it first, or use another name")
        self._artifacts.publish("flow", name, obj)

    def read_artifact(self, name: str) -> Any:
        return self._artifacts.read("flow", name)

    def delete_artifact(self, name: str) -> None:
        self._artifacts.delete("flow", name)

    def list_artifacts(self) -> list[Any]:
        return self._artifacts.described("flow")

    def publish_global(
        self,
        name: str,
        obj: Any,
        description: str | None = None,
        tags: Iterable[str] | None = None,
        namespace_id: int | None = None,
        fmt: str | None = None,
    ) -> int:
        return self._artifacts.publish("global", name, obj, tags or ())

    def get_global(
        self, name: str, version: int | None = None, namespace_id: int | None = None, namespace: Any = None
    ) -> Any:
        return self._artifacts.read("global", self._in_any_namespace(name), version)

    def delete_global_artifact(
        self, name: str, version: int | None = None, namespace_id: int | None = None, namespace: Any = None
    ) -> None:
        self._artifacts.delete("global", self._in_any_namespace(name), version)

    def list_global_artifacts(
        self, namespace_id: int | None = None, tags: Iterable[str] | None = None
    ) -> list[Any]:
        return [each for each in self._artifacts.described("global") if set(tags or ()) <= set(each.tags)]

    def get_shared_location(self, filename: str) -> str:
        path = self._shared / filename
        path.parent.mkdir(parents=True, exist_ok=True)
        return str(path)

    def log(self, message: str, level: str = "INFO") -> None:
        print(message if level.upper() == "INFO" else f"{level.lower()}: {message}")

    def log_info(self, message: str) -> None:
        self.log(message)

    def log_warning(self, message: str) -> None:
        self.log(message, "WARNING")

    def log_error(self, message: str) -> None:
        self.log(message, "ERROR")

    def display(self, obj: Any, title: str = "", max_rows: int = 10_000) -> None:
        shown = obj.head(max_rows).collect() if isinstance(obj, pl.LazyFrame) else obj
        print(f"{title}\n{shown}".strip())

    explore = display

    def _catalog(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise CatalogUnavailableError(
            "the catalog needs Flowfile's server; give the node that table as an input"
        )

    read_catalog_table = write_catalog_table = list_catalog_tables = _catalog
    list_catalogs = get_catalog = default_schema = list_schemas = _catalog

    def _named(self, name: str) -> list[pl.LazyFrame]:
        if not self.inputs:
            raise RuntimeError("the node has no inputs")
        return self.read_inputs()[name]

    def _in_any_namespace(self, name: str) -> str:
        return name if self._artifacts.versions("global", name) else name.rpartition("::")[2]
