"""The error and the notice that users are meant to read, and help in wording them."""

import difflib
import re
import shlex
from collections.abc import Iterable

from dtexp.language import tr

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")


class DtexpError(ValueError):
    """A mistake the user can put right. The message names the value and the way out."""


class TrackingError(DtexpError):
    """The store cannot be reached, or refused a request."""

    @property
    def reason(self) -> str:
        return str(self).partition("\n")[0]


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
    listed = list(names)
    shown, n_more = tr(", ").join(map(str, listed[:most])), len(listed) - most
    return tr("{some} and {count:,} more", some=shown, count=n_more) if n_more > 0 else shown


def as_typed(key: str, items: Iterable[object]) -> str:
    """A list setting, ready to paste: zsh takes bare brackets for a pattern of file names."""
    texts = (f"'{item}'" if "," in str(item) else str(item) for item in items)
    setting = f"{key}=[{','.join(texts)}]"
    # Double quotes suit Windows' shells too, but leave these characters active in the others.
    return shlex.quote(setting) if re.search(r'["$`!\\]', setting) else f'"{setting}"'


def printable(text: object) -> str:
    """Text with its control characters spelt out, so that it can neither break a line nor act."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), str(text))
