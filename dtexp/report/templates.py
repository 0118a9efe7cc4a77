"""The templates of pictures and pages. Everything put into one is escaped."""

from functools import cache

import jinja2

# Okabe and Ito's colours, which stay apart for colour-blind readers.
PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8c7a00", "#666666")


@cache
def _environment() -> jinja2.Environment:
    loader = jinja2.PackageLoader("dtexp.report", "assets")
    environment = jinja2.Environment(
        loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    return environment


def render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(palette=PALETTE, **values)
