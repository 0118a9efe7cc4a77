"""The templates of pictures and pages. Everything put into one is escaped."""

import datetime
from contextlib import suppress
from functools import cache
from pathlib import Path

import jinja2
from jinja2.bccache import Bucket
from markupsafe import Markup

from dtexp import __version__
from dtexp.jit import cache_folder
from dtexp.language import language, tr
from dtexp.report.colours import PALETTE


class _Compiled(jinja2.FileSystemBytecodeCache):
    """A damaged file or a full disk costs a compilation only."""

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(Exception):  # unpickling raises errors of any kind
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            super().dump_bytecode(bucket)


@cache
def _environment() -> jinja2.Environment:
    folder = cache_folder()  # compiling the templates takes longer than filling them
    loader = jinja2.PackageLoader("dtexp.report", "assets")
    environment = jinja2.Environment(
        loader=loader,
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        bytecode_cache=_Compiled(folder) if folder else None,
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
