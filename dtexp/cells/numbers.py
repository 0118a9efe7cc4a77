"""Numbers as people write them: decimal commas, thousands separators, percentages, money."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dtexp.jit import Array

_MONEY = r"[$€£¥元]"
_INFINITY = r"(?i)^[+-]?(inf|infinity|∞)$"
_CODE = r"^(0\d+|\d{16,})$"  # leading zeros, or more digits than a double holds


def _pattern(decimal: str, groups: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(?:[{groups} '’]\d{{2}})*(?:[{groups} '’]\d{{3}})+"
    return rf"^[+-]?(?:(?:{grouped}|\d+)(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?$"


PATTERNS = {"point": _pattern(".", ","), "comma": _pattern(",", ".")}

_DIGITS_ALIKE = str.maketrans("23456789", "11111111")  # to the patterns


def guess_decimal(rows: list[list[str]]) -> str | None:
    """The decimal mark that a sample of cells proves, if it proves just one."""
    marked = {cell.rstrip("% ") for row in rows for cell in row[:200] if "," in cell or "." in cell}
    proven: set[str] = set()
    for cell in set("\0".join(marked).translate(_DIGITS_ALIKE).split("\0")):
        fitting = [mark for mark, pattern in PATTERNS.items() if re.match(pattern, cell)]
        proven.update(fitting if len(fitting) == 1 else ())
    return proven.pop() if len(proven) == 1 else None


def plain_numbers(cells: pa.Array) -> pa.Array | None:
    """The cells as float64 if each is a number as programs write them, and none is a code."""
    try:
        numbers = pc.cast(cells, pa.float64())
    except pa.ArrowInvalid:
        return None
    values = numbers.to_numpy(zero_copy_only=False)
    whole = values == np.floor(values)
    if whole.any():
        # Only a whole number with more characters than it needs, or a long one, can be a code.
        digits = np.floor(np.log10(np.maximum(np.abs(values), 1))) + 1
        lengths = pc.binary_length(cells).to_numpy(zero_copy_only=False)
        suspects = cells.filter(whole & ((lengths > digits) | (digits > 15)))
        if has_codes(suspects):
            return None
    return numbers


def has_codes(cells: pa.Array) -> bool:
    return bool(pc.any(pc.match_substring_regex(cells, _CODE)).as_py())


class Numbers(NamedTuple):
    """Each text's value under either decimal mark, NaN where it is no number."""

    point: Array
    comma: Array
    is_percentage: Array
    currency: Array  # its sign, or ""

    @property
    def by_either_mark(self) -> Array:
        """The point wins where a text reads both ways."""
        return np.where(np.isnan(self.point), self.comma, self.point)


def parse_numbers(texts: pa.Array) -> Numbers:
    texts = pc.replace_substring(pc.utf8_normalize(texts, "NFKC"), "−", "-")
    signs = pc.struct_field(pc.extract_regex(texts, f"(?P<sign>{_MONEY})"), "sign").fill_null("")
    currency = pc.replace_substring(signs, "元", "¥").to_numpy(zero_copy_only=False)
    infinity = np.where(pc.starts_with(texts, "-").to_numpy(zero_copy_only=False), -np.inf, np.inf)
    is_infinite = pc.match_substring_regex(texts, _INFINITY).to_numpy(zero_copy_only=False)
    texts = pc.replace_substring_regex(texts, r"^\((.*)\)$", r"-\1")  # as accountants write it
    texts = pc.replace_substring_regex(texts, rf" ?{_MONEY} ?", "")
    is_percentage = pc.ends_with(texts, "%")
    texts = pc.utf8_rtrim(texts, "% ")
    values = []
    for mark, groups in (("point", ","), ("comma", ".")):
        fitting = pc.if_else(
            pc.match_substring_regex(texts, PATTERNS[mark]), texts, pa.scalar(None, texts.type)
        )
        digits = pc.replace_substring(
            pc.replace_substring_regex(fitting, f"[{groups} '’]", ""), ",", "."
        )
        # Shifting the exponent gives the double nearest to 0.07, which 7 / 100 need not be.
        hundredths = pc.replace_substring_regex(digits, r"^([^eE]*)$", r"\1e-2")
        numbers = pc.cast(pc.if_else(is_percentage, hundredths, digits), pa.float64())
        values.append(np.where(is_infinite, infinity, numbers.to_numpy(zero_copy_only=False)))
    return Numbers(values[0], values[1], is_percentage.to_numpy(zero_copy_only=False), currency)
