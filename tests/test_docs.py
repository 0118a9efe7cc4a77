"""The manual's `sh` and `python` blocks run, and its links lead somewhere."""

import re
import shlex
import shutil
import sys

import pytest

from dtexp import registry
from tests.tables import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.fixture
def own_registries(monkeypatch):
    """What a page registers is forgotten afterwards."""
    for each in (registry.ALGORITHMS, registry.CRITERIA, registry.DATASETS, registry.PRUNERS):
        monkeypatch.setattr(each, "_entries", dict(each._entries))
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.delitem(sys.modules, "my_methods", raising=False)
    yield
    sys.modules.pop("my_methods", None)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "dtexp" in "".join(blocks(page, "sh"))], ids=lambda p: p.stem
)
def test_its_commands_run(page, cli, workdir, own_registries):
    shutil.copytree(ROOT / "docs" / "examples", workdir, dirs_exist_ok=True)
    script = "".join(blocks(page, "sh")).replace("\\\n", "")
    commands = re.findall(r"(?:^|python -m |bin/)dtexp (?!ui)(.*)$", script, re.M)

    for command in commands:
        cli(*shlex.split(command, comments=True))

    assert commands
    for block in blocks(page, "python"):
        exec(block, {})


@each_page
def test_its_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
