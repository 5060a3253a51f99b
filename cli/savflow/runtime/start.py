"""The script that a node's process runs. It makes `savflow` importable, but no package beside it."""

import os
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec

if __name__ == "__main__":
    spec = PathFinder.find_spec("savflow", [os.path.dirname(os.path.dirname(os.path.dirname(__file__)))])
    assert spec
    sys.modules["savflow"] = module_from_spec(spec)

    from savflow.runtime.serving import serve

    serve()
