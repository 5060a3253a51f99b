"""A DuckDB connection that stays off the network and keeps its scratch files in one folder."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from savflow.core.columns import Column
from savflow.core.diagnostics import failure
from savflow.core.dialect import duckdb_text

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


class Database:
    """DuckDB is imported on first use, so a run with nothing to do never pays for it."""

    def __init__(self, folder: Path, memory_limit: str | None = None) -> None:
        self.folder = folder
        self._memory_limit = memory_limit
        self._names = count()

    @cached_property
    def connection(self) -> DuckDBPyConnection:
        import duckdb

        connection = duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "python_enable_replacements": False,
                "temp_directory": str(self.folder / "spill"),
            }
        )
        connection.execute("SET enable_progress_bar = false")
        if self._memory_limit:
            try:
                connection.execute(f"SET memory_limit = {duckdb_text(self._memory_limit)}")
            except duckdb.Error:
                message = f"`{self._memory_limit}` is not an amount of memory"
                raise failure("invalid-value", message, "write it like `4GB` or `500MB`") from None
        return connection

    def scratch(self, ending: str = ".parquet") -> Path:
        """A new file name. The file is deleted with the folder."""
        return self.folder / f"{next(self._names)}{ending}"

    def save(self, select: str, to: Path) -> int:
        """Writes a SELECT's rows, in their order, as Parquet, and counts them."""
        copy = f"COPY ({select}) TO {duckdb_text(str(to))} (FORMAT parquet, USE_TMP_FILE false)"
        [(rows,)] = self.connection.execute(copy).fetchall()
        return int(rows)

    def close(self) -> None:
        if "connection" in vars(self):
            self.connection.close()


def path_literal(path: Path) -> str:
    """A path for DuckDB's readers, which would take `[`, `*` and `?` in a folder's name for a pattern."""
    import glob

    return duckdb_text(glob.escape(str(path)))


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def under_own_names(identifiers: Sequence[str], columns: Sequence[Column]) -> str:
    """A select list that gives columns their users' names, for files and relations that leave savflow."""
    pairs = zip(identifiers, columns, strict=True)
    return ", ".join(f"{identifier} AS {quoted(column.name)}" for identifier, column in pairs)
