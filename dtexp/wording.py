"""Numbers and counts as words."""

from dtexp.language import tr_plural


def cases(weight: float) -> str:
    return f"{weight:,.2f}".rstrip("0").rstrip(".")


def figure(value: float, digits: int = 4) -> str:
    """A number to about so many significant digits, without an exponent where that reads well."""
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e12 else f"{value:.{digits}g}"


def plural(count: float, noun: str, nouns: str | None = None) -> str:
    one, many = (f"{{count}} {each}" for each in (noun, nouns or noun + "s"))
    return tr_plural(one, many, count == 1, count=cases(count))


def percent(share: float) -> str:
    """Neither a little nor nearly all is rounded to nothing or to all."""
    if share != share:
        return "–"
    return (
        "<0.1%"
        if 0 < share < 0.0005
        else ">99.9%"
        if 0.9995 <= share < 1 - 1e-9
        else f"{share:.1%}"
    )
