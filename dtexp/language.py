"""The language in which dtexp writes for people. Catalogues are gettext's, in locale/."""

import gettext
import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

VARIABLE, ENGLISH = "DTEXP_LANG", "en"
CATALOGUES = Path(__file__).with_name("locale")
LANGUAGES = (ENGLISH, "zh")
_chosen: list[str] = []  # for the whole process, since a fit's threads write notices too


def code_of(name: str) -> str:
    """zh_CN.UTF-8 is zh."""
    return re.split(r"[-_.]", name.strip().lower())[0]


def language() -> str:
    code = _chosen[-1] if _chosen else code_of(os.environ.get(VARIABLE, ""))
    return code if code in LANGUAGES else ENGLISH


@contextmanager
def speaking(name: str | None) -> Iterator[None]:
    """None keeps the present language."""
    _chosen.append(code_of(name) if name else language())
    try:
        yield
    finally:
        _chosen.pop()


@cache
def _catalogue(code: str) -> gettext.NullTranslations:
    # The engine that travels in an MLflow model has no catalogues.
    if not (path := CATALOGUES / f"{code}.po").is_file():
        return gettext.NullTranslations()
    import polib

    return gettext.GNUTranslations(io.BytesIO(polib.pofile(path, encoding="utf-8").to_binary()))


def tr(message: str, /, **values: object) -> str:
    """The message in the present language, with its {fields} filled."""
    return _catalogue(language()).gettext(message).format_map(values)


def tr_plural(one: str, many: str, is_one: bool, /, **values: object) -> str:
    return _catalogue(language()).ngettext(one, many, 1 if is_one else 2).format_map(values)


def phrase(message: str) -> str:
    """Marks a constant for the catalogues. `tr` translates it where it is used."""
    return message
