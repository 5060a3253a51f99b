"""`init`."""

from pathlib import Path

from savflow.project.scaffold import create_project, template_files


def init(folder: Path, template: str) -> None:
    create_project(folder, template_files(template, folder))
