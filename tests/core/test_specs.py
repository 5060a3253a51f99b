import runpy

from support import REPOSITORY


def test_the_types_of_the_settings_are_current():
    script = runpy.run_path(str(REPOSITORY / "scripts/generate_specs.py"))
    assert script["STUB"].read_text(encoding="utf-8") == script["stub_text"](), "run `make docs`"
