"""The templates of pictures and pages. Everything put into one is escaped."""

import datetime
from functools import cache
from pathlib import Path

import jinja2
from markupsafe import Markup

from dtexp import __version__
from dtexp.language import language, tr
from dtexp.report.colours import PALETTE


@cache
def _environment() -> jinja2.Environment:
    loader = jinja2.PackageLoader("dtexp.report", "assets")
    environment = jinja2.Environment(
        loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True, auto_reload=False
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    environment.globals |= {
        "tr": tr,
        "language": language,
        "palette": PALETTE,
        "stamp": stamp,
        "asset": asset,
    }
    return environment


def render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(**values)


def stamp() -> str:
    return f"{datetime.datetime.now().astimezone():%Y-%m-%d %H:%M %z} · dtexp {__version__}"


@cache
def asset(name: str) -> Markup:
    """A style sheet or a script, as it is."""
    return Markup((Path(__file__).with_name("assets") / name).read_text("utf-8"))
