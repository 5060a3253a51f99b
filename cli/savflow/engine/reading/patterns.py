"""Files that a source's pattern matches, but whose rows would count twice."""

from collections.abc import Callable, Container, Iterator, Sequence
from pathlib import Path

from savflow.core.diagnostics import Finding, listed
from savflow.state.escaped_files import listing_of
from savflow.state.paths import TARGET_FOLDER, shown_name


def copies(
    files: Sequence[Path], root: Path, digest: Callable[[Path], str], has_rows: Callable[[Path], bool]
) -> Iterator[Finding]:
    """Two months without any row are rightly the same."""
    alike: dict[str, list[Path]] = {}
    for file in files if len(files) > 1 else ():
        alike.setdefault(digest(file), []).append(file)
    for same in alike.values():
        if len(same) > 1 and has_rows(same[0]):
            names = listed(shown_name(file, root) for file in same)
            message = f"{names} are identical, so their rows would count twice"
            yield Finding(
                "error", "repeated-file", message, "remove the copy, or narrow the pattern in `path`"
            )


def own_outputs(files: Sequence[Path], root: Path, nodes: Container[str]) -> Iterator[Finding]:
    """A pattern that matches nothing but outputs is meant to read them."""
    outputs = [file for file in files if _is_output(file, root, nodes)] if len(files) > 1 else []
    if 0 < len(outputs) < len(files):
        names = listed((shown_name(file, root) for file in outputs), 3)
        message = f"the pattern also matches {names}, which a run of this project wrote"
        yield Finding(
            "error", "output-as-input", message, "move the outputs away, or narrow the pattern in `path`"
        )


def _is_output(file: Path, root: Path, nodes: Container[str]) -> bool:
    listing = listing_of(file.resolve())
    return (
        any(node in nodes for node in listing.nodes) if listing else file.is_relative_to(root / TARGET_FOLDER)
    )
