import warnings

import pytest

from savflow.builders import BuilderWarning


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    """Most flows here end in no destination, which draws a warning."""
    monkeypatch.chdir(tmp_path)
    warnings.simplefilter("ignore", BuilderWarning)
