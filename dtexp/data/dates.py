"""Dates as people write them."""

import calendar
from typing import Any

import pandas as pd

_TIME = r"(?:[ T,]+\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)? ?(?:[ap]m)? ?(?:Z|UTC|[+-]\d\d:?\d\d)?)?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_YEAR_FIRST = r"[12]\d{3}(?:[-/.]\d{1,2}[-/.]\d{1,2}|[-/](?:0[1-9]|1[0-2]))"
_YEAR_LAST = r"\d{1,2}(?:[-/.]\d{1,2}[-/.]\d{4}|/\d{1,2}/\d\d|\.\d\d\.\d\d)"
_NAMED = rf"(?:\d{{1,2}}[- ]{_MONTH}[- ,]+|{_MONTH} \d{{1,2}},? )\d\d(?:\d\d)?"


class AmbiguousDates(Exception):
    """Every date reads both as day/month and as month/day; `at` is one that it matters for."""

    def __init__(self, at: int) -> None:
        self.at = at


def parse_dates(texts: "pd.Series[str]", dayfirst: bool | None) -> "pd.Series[Any]":
    """The texts as UTC times without a zone, NaT where one is no date."""
    texts = texts.str.replace(r"^(\d{4})年(\d{1,2})月(\d{1,2})日", r"\1-\2-\3", regex=True)
    texts = texts.str.replace(r"^(\d{4})年(\d{1,2})月$", r"\1-\2-1", regex=True)
    texts = texts.where(
        texts.str.fullmatch(f"(?:{_YEAR_FIRST}|{_YEAR_LAST}|{_NAMED}){_TIME}", case=False)
    )
    dates = pd.to_datetime(texts, format="ISO8601", errors="coerce", utc=True).dt.as_unit("us")
    rest = texts[dates.isna()].dropna()
    if len(rest):
        parts = rest.str.extract(r"^(\d{1,2})([-/.])(\d{1,2})[-/.](.*)").dropna()
        first, second = parts[0].astype(int), parts[2].astype(int)
        if dayfirst is None:
            dayfirst = bool((first > 12).any() or (parts[1] == ".").all())
            if not dayfirst and not (second > 12).any() and (first != second).any():
                raise AmbiguousDates(parts.index[first != second][0])
        # Spelling the month out keeps the parser from swapping the two where it sees fit.
        day, month = (first, second) if dayfirst else (second, first)
        names = dict(enumerate(calendar.month_abbr))
        if len(parts):
            rest[parts.index] = (
                day.astype(str) + " " + month.map(names).astype(str) + " " + parts[3]
            )
        dates[rest.index] = pd.to_datetime(
            rest, format="mixed", errors="coerce", utc=True
        ).dt.as_unit("us")
    return dates.dt.tz_localize(None)
