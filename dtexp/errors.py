"""The error and the notice that users are meant to read, and help in wording them."""

import difflib
import re
from collections.abc import Iterable

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")


class DtexpError(ValueError):
    """A mistake the user can put right. The message names the value and the way out."""


class DtexpNotice(UserWarning):
    """Something was adjusted or looks odd, and the work went on."""


def unknown(kind: str, name: object, choices: Iterable[str]) -> DtexpError:
    """Build the error for a name that is not among the choices."""
    known = list(choices)
    close = difflib.get_close_matches(str(name).strip().lower(), known, n=1)
    hint = f" Did you mean '{close[0]}'?" if close else ""
    return DtexpError(f"Unknown {kind} '{name}'.{hint}\nChoices: {abridge(known) or 'none'}.")


def abridge(names: Iterable[object], most: int = 30) -> str:
    """Join names with commas, counting those past `most`."""
    texts = [str(name) for name in names]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def printable(text: object) -> str:
    """Text with its control characters spelt out, so that it can neither break a line nor act."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), str(text))
