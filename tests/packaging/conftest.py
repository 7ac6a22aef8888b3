import subprocess
import sys

import pytest

from tests.children import ROOT


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    """Built from the files as they are."""
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run(
        [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "-w", folder, ROOT], check=True
    )
    [built] = folder.glob("*.whl")
    return built
