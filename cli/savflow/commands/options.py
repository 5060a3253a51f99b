"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from savflow.api import Project
from savflow.compiler.settings import Options, read_settings
from savflow.core.diagnostics import SavflowError
from savflow.graph.ids import join_node_id
from savflow.graph.model import DEFAULT_ENVIRONMENT, SETTINGS_FILE
from savflow.project.folder import find_root, project_roots


def complete_node() -> list[str]:
    try:
        files = find_root(Path.cwd()).glob("seeknal/*s/*.*")
    except SavflowError:
        return []
    nodes = (file for file in files if file.parent.name != "templates")
    return sorted({join_node_id(file.parent.name.removesuffix("s"), file.stem) for file in nodes})


def complete_environment() -> list[str]:
    try:
        spec = read_settings((find_root(Path.cwd()) / SETTINGS_FILE).read_bytes(), Options())[0].spec
    except SavflowError:
        return []
    return sorted({DEFAULT_ENVIRONMENT, *spec.get("environments", ())})


NodeArgument = Annotated[
    str,
    typer.Argument(
        metavar="NODE", help="A node's id, or its name if that is unique.", autocompletion=complete_node
    ),
]
Env = Annotated[
    str | None,
    typer.Option(
        "--env",
        metavar="NAME",
        help="The environment; `dev` by default.",
        autocompletion=complete_environment,
    ),
]
Params = Annotated[
    list[str] | None, typer.Option("--param", metavar="K=V", help="Replace a parameter. Repeatable.")
]
Format = Annotated[Literal["text", "json"], typer.Option("--format", help="How to print the result.")]
RowsFormat = Annotated[
    Literal["text", "json", "csv"], typer.Option("--format", help="How to print the result.")
]
Limit = Annotated[int, typer.Option("--limit", "-n", min=0, help="How many rows; 0 for all.")]
Strict = Annotated[bool, typer.Option("--strict", help="Fail on warnings too.")]
All = Annotated[bool, typer.Option("--all", help="Do this for every project in the repository.")]


def pairs(values: list[str] | None, flag: str) -> dict[str, str]:
    """Repeated `K=V` options."""
    for value in values or ():
        if "=" not in value:
            raise typer.BadParameter(f"`{value}` has no `=`; write it as NAME=VALUE", param_hint=flag)
    return dict(value.split("=", 1) for value in values or ())


def open_project(
    env: str | None = None,
    params: list[str] | None = None,
    sources: list[str] | None = None,
    folder: Path = Path(),
) -> Project:
    return Project(folder, env=env, params=pairs(params, "--param"), sources=pairs(sources, "--source"))


def open_projects(
    every: bool, env: str | None = None, params: list[str] | None = None, sources: list[str] | None = None
) -> list[Project]:
    """This project, or with `--all` each one in the repository."""
    folders = project_roots(Path.cwd()) if every else [Path()]
    return [open_project(env, params, sources, folder) for folder in folders]
