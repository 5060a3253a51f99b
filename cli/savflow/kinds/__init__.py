"""What users write. A kind is a module here, a schema in `registry/` and a template in `templates/`."""

from functools import cache
from importlib import import_module

from savflow.kinds.base import UntypedKind


@cache
def kind_named(name: str) -> UntypedKind:
    kind: UntypedKind = import_module(f"savflow.kinds.{name}").KIND
    return kind
