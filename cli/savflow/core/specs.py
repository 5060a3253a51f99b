"""The types of each kind's settings, such as `FilterSpec`. mypy reads them from `specs.pyi`.

At run time each is just `dict`: defining them all would slow every command down.
"""


def __getattr__(name: str) -> type:
    if not name.endswith(("Spec", "Keys")):
        raise AttributeError(name)
    return dict
