"""The manual's `sh` and `python` blocks run, and its links lead somewhere."""

import re
import shlex
import shutil
import subprocess

import pytest

from dtexp.config.composing import compose
from dtexp.errors import as_typed
from tests.tables import ROOT, blocks, commands_of, status_of

PAGES = [*sorted(ROOT.glob("README*.md")), *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


pages_with_commands = pytest.mark.parametrize(
    "page", list(filter(commands_of, PAGES)), ids=lambda page: page.stem
)
needs_zsh = pytest.mark.skipif(not shutil.which("zsh"), reason="zsh is not installed")


def words_in_zsh(command):
    printed = subprocess.check_output(["zsh", "-fc", f"print -rN -- {command}"], encoding="utf-8")
    return printed.split("\0")[:-1]


@pytest.mark.slow
@pages_with_commands
def test_its_commands_run(page, cli, workdir, own_registries):
    """In zsh, macOS's shell, where that is installed: it is the strictest about brackets."""
    shutil.copytree(ROOT / "docs" / "examples", workdir, dirs_exist_ok=True)

    for command in commands_of(page):
        words = shlex.split(command, comments=True)
        assert not shutil.which("zsh") or words_in_zsh(command) == words
        cli(*words, status=status_of(command))

    for block in blocks(page, "python"):
        exec(block, {})


@needs_zsh
@each_page
def test_settings_in_its_text_can_be_pasted_into_zsh(page):
    for setting in re.findall(r"`(\"?[\w.]+=[^`]*)`", page.read_text("utf-8")):
        assert words_in_zsh(setting) == shlex.split(setting)


@needs_zsh
@pytest.mark.parametrize(
    "name", ["applied", "月 收入", "a,b", "${x}", "it's", "no!", '税"后', "`x`"]
)
def test_a_hint_can_be_pasted_into_zsh(name):
    (word,) = words_in_zsh(as_typed("dataset.drop", [name, "age"]))

    assert compose([word]).dataset.settings["drop"] == [name, "age"]


def test_no_message_shows_a_bare_list_setting():
    for path in (ROOT / "dtexp").rglob("*.py"):
        assert not re.findall(
            r"(?<![\w\".])(?:tune\.)?(?:dataset|algo|prune|eval)\.\w+=\[", path.read_text("utf-8")
        )


@each_page
def test_its_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
