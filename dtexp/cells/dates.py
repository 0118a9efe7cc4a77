"""Dates as people write them."""

import calendar
import datetime
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from dtexp.cells.notation import Notation
from dtexp.language import tr
from dtexp.settings.datasets import Reading

_ZONE = r"Z|UTC|[+-]\d\d(?::?\d\d)?"
_TIME = rf"(?:[ T,]+\d{{1,2}}:\d\d(?::\d\d(?:\.\d+)?)? ?(?:[ap]m)? ?(?:{_ZONE})?)?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_YEAR_FIRST = r"(?:[12]\d{3}|9999)(?:[-/.]\d{1,2}[-/.]\d{1,2}|[-/](?:0[1-9]|1[0-2]))"
_YEAR_LAST = r"\d{1,2}(?:[-/.]\d{1,2}[-/.]\d{4}|/\d{1,2}/\d\d|\.\d\d\.\d\d)"
_NAMED = rf"(?:\d{{1,2}}[- ]{_MONTH}[- ,]+|{_MONTH} \d{{1,2}},? )\d\d(?:\d\d)?"
_PLAINER = {  # a month stands for its first day
    r"^(\d{4})年(\d{1,2})月(\d{1,2})日": r"\1-\2-\3",
    r"^(\d{4})年(\d{1,2})月$": r"\1-\2-1",
    r"^(0?[1-9]|1[0-2])/([12]\d{3})$": r"\2-\1-1",
    rf"(?i)^({_MONTH})[-/ ](\d{{4}})$": r"1 \1 \2",
    rf"(?i)^({_MONTH})-(\d\d)$": r"1 \1 \2",
}
# What every scorer reads, with or without a zone.
ISO = rf"\d{{4}}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d(?:\.\d+)?)? ?(?:{_ZONE})?)?"
# Years of two digits before these are taken as 20xx, and after them as 19xx.
DOUBTFUL_YEARS = range(40, 69)


class AmbiguousDates(Exception):
    """`at` is a text that reads two ways; the arguments say how, and what settles it."""

    def __init__(self, at: int, problem: str, advice: str) -> None:
        self.at, self.problem, self.advice = at, problem, advice


@dataclass
class Assumed:
    words: list[str] = field(default_factory=list)
    dayfirst: bool | None = None  # if it mattered


def parse_dates(
    texts: "pd.Series[str]", reading: Reading, known: Notation
) -> tuple["pd.Series[Any]", Assumed]:
    """The texts as UTC times without a zone, and NaT where one is no date."""
    for pattern, plainer in _PLAINER.items():
        texts = texts.str.replace(pattern, plainer, regex=True)
    texts = texts.where(
        texts.str.fullmatch(f"(?:{_YEAR_FIRST}|{_YEAR_LAST}|{_NAMED}){_TIME}", case=False)
    )
    dates = pd.to_datetime(texts, format="ISO8601", errors="coerce", utc=True).dt.as_unit("us")
    rest, assumed = texts[dates.isna()].dropna(), Assumed()
    if len(rest):
        rest = _spell_years(rest, known.latest_year, assumed.words)
        rest = _spell_months(rest, reading.dayfirst, known.dayfirst, assumed)
        dates[rest.index] = pd.to_datetime(
            rest, format="mixed", errors="coerce", utc=True
        ).dt.as_unit("us")
    return dates.dt.tz_localize(None), assumed


def zone_among(texts: "pd.Series[str]") -> str | None:
    """As `Notation.zone`."""
    is_zoned = texts.str.contains(rf"(?i):.*(?:{_ZONE})$")
    has_offset = texts.str.contains(r":.*[+-][\d:]*[1-9][\d:]*$").any()
    return "offset" if is_zoned.all() and has_offset else "utc" if is_zoned.any() else None


def _spell_years(texts: "pd.Series[str]", latest: int | None, how: list[str]) -> "pd.Series[str]":
    parts = texts.str.extract(rf"(?i)^(?!\d{{4}})([^:]*\D)(\d\d)({_TIME})$").dropna()
    if parts.empty:
        return texts
    short = parts[1].astype(int)
    if latest is None:
        latest = 1999 + DOUBTFUL_YEARS.start
        is_future = short.between(datetime.date.today().year % 100 + 1, DOUBTFUL_YEARS.start)
        doubtful = short.isin(DOUBTFUL_YEARS) | (is_future & (short.max() >= DOUBTFUL_YEARS.stop))
        for at in parts.index[doubtful][:1]:
            raise AmbiguousDates(
                at,
                f"whose two-digit year may be 19{short[at]} or 20{short[at]}",
                "Write four digits, or set dataset.latest_year to the last year that can be meant",
            )
    years = latest - (latest - short) % 100
    how.append(tr("two-digit years as {first} to {last}", first=years.min(), last=years.max()))
    return (parts[0] + years.astype(str) + parts[2]).combine_first(texts)


def _spell_months(
    texts: "pd.Series[str]", dayfirst: bool | None, usual: bool | None, assumed: Assumed
) -> "pd.Series[str]":
    """Spelling the month out keeps the parser from swapping it with the day where it sees fit."""
    parts = texts.str.extract(r"^(\d{1,2})([-/.])(\d{1,2})[-/.](.*)").dropna()
    if parts.empty:
        return texts
    first, second = parts[0].astype(int), parts[2].astype(int)
    if dayfirst is None and not ((first > 12) | (second > 12)).any():
        dayfirst = usual
    if dayfirst is None:
        dayfirst = bool((first > 12).any() or (parts[1] == ".").all())
        if not dayfirst and not (second > 12).any() and (first != second).any():
            raise AmbiguousDates(
                parts.index[first != second][0],
                "which may be day first or month first",
                "Set dataset.dayfirst=true or false",
            )
    assumed.words.append(tr("day first") if dayfirst else tr("month first"))
    assumed.dayfirst = dayfirst if (first != second).any() else None
    day, month = (first, second) if dayfirst else (second, first)
    names = month.map(dict(enumerate(calendar.month_abbr))).fillna("no month")
    return (day.astype(str) + " " + names.astype(str) + " " + parts[3]).combine_first(texts)
