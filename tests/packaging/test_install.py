"""Install the package as the README says, and follow the README to a served suggestion."""

import os
import venv
from pathlib import Path
from zipfile import ZipFile

import pytest

from tests.children import ROOT
from tests.packaging.project import Project
from tests.packaging.readme import follow_the_readme

pytestmark = pytest.mark.skipif(
    os.environ.get("ALSOBOUGHT_TEST_INSTALL") != "1",
    reason="downloads packages into new environments: set ALSOBOUGHT_TEST_INSTALL=1",
)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_readme_works_after_a_clean_install(request, source, tmp_path_factory):
    """The git URL gives the last commit; the wheel is built from the files as they are."""
    environment = tmp_path_factory.mktemp("environment")
    venv.create(environment, with_pip=True)
    project = Project(tmp_path_factory.mktemp("project"), environment / "bin", without=["NUMBA_"])
    assert ROOT not in project.folder.parents
    project.run(
        "pip install", request.getfixturevalue("wheel") if source == "wheel" else f"git+{ROOT.as_uri()}"
    )

    where = "import importlib.util, sys; print(*map(importlib.util.find_spec, sys.argv[1:]), sep='\\n')"
    installed, *absent = project.run("python -c", where, "recommendations", "shop", "celery").splitlines()
    assert str(environment) in installed
    assert absent == ["None", "None"]
    follow_the_readme(project)


def test_the_wheel_holds_the_two_packages_whole_and_nothing_else(wheel):
    with ZipFile(wheel) as archive:
        shipped = {name for name in archive.namelist() if ".dist-info/" not in name}
    sources = [path for package in ("mining", "recommendations") for path in (ROOT / package).rglob("*")]
    assert shipped == {
        path.relative_to(ROOT).as_posix()
        for path in sources
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert {Path(name).parts[1] for name in shipped} >= {"migrations", "static", "templates"}
    assert shipped >= {"mining/py.typed", "recommendations/py.typed"}
