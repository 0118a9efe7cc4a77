"""XML elements as text, and formulas as PMML's expressions."""

import re
from collections.abc import Sequence
from xml.sax.saxutils import escape, quoteattr

from dtexp.errors import DtexpError, printable
from dtexp.export.language import Language, Names, Operator
from dtexp.model import Model

COMPARISONS = {"=": "equal", "<=": "lessOrEqual", ">": "greaterThan", ">=": "greaterOrEqual"}
_FUNCTIONS = {"+": "sum", "*": "product", **COMPARISONS}
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_FITS_AN_ARRAY = re.compile(r'[^\s"\\]([^"\\\r\n\t]*[^\s"\\])?')


def element(tag: str, *children: str, **attributes: object) -> str:
    """Children are XML already. An attribute of None is left out."""
    given = (f" {key}={quoteattr(_checked(v))}" for key, v in attributes.items() if v is not None)
    start = f"<{tag}{''.join(given)}"
    if not children:
        return f"{start}/>"
    between = "\n" if len(children) > 1 and sum(map(len, children)) > 200 else ""
    return between.join([f"{start}>", *children, f"</{tag}>"])


def text(value: object) -> str:
    """In one piece where it can be, since PMML4S reads only the last piece of an element's text."""
    written = _checked(value)
    if re.search(r"[<>&\]]", written) and not re.search(r"\]\]>|\r", written):
        return f"<![CDATA[{written}]]>"
    return escape(written, {"\r": "&#13;"})


def _checked(value: object) -> str:
    written = str(value).lower() if isinstance(value, bool) else str(value)
    if _NOT_IN_XML.search(written):
        raise DtexpError(f"XML cannot hold the control character in '{printable(written)}'.")
    return written


def call(function: str, *arguments: str, **attributes: object) -> str:
    return element("Apply", *arguments, function=function, **attributes)


def string(value: str) -> str:
    return element("Constant", text(value), dataType="string")


def reference(field: str) -> str:
    return element("FieldRef", field=field)


def derived(name: str, expression: str, kind: str = "double") -> str:
    optype = "categorical" if kind in ("string", "boolean") else "continuous"
    return element("DerivedField", expression, name=name, optype=optype, dataType=kind)


class Pmml(Language):
    title, most_nesting, most_characters = "PMML", 12, 200_000_000

    def __init__(self, model: Model) -> None:
        self.schema, self.names = model.schema, Names(model.schema.columns)
        self._fields: dict[object, str] = {}
        self._tokens: dict[int, list[str]] = {}

    def field(self, wanted: str, key: object = None) -> str:
        """The same name each time, which is no column's."""
        if (wanted, key) not in self._fields:
            self._fields[wanted, key] = self.names.new(wanted)
        return self._fields[wanted, key]

    def feature_field(self, at: int) -> str:
        kind = "read" if self.schema.features[at].ranks is None else "rank"
        return self.field(f"{kind}({self.schema.names[at]})", at)

    def tokens(self, at: int) -> list[str]:
        """What stands for each level, then for a gap and, last as UNSEEN is -1, for any other."""
        if at not in self._tokens:
            levels = [*(self.schema.features[at].levels or ()), "(gap)", "(unseen)"]
            is_plain = all(map(_FITS_AN_ARRAY.fullmatch, levels)) and len(set(levels)) == len(
                levels
            )
            self._tokens[at] = levels if is_plain else [f"level {n}" for n in range(len(levels))]
        return self._tokens[at]

    def number(self, value: float) -> str:
        return f'<Constant dataType="double">{float(value)!r}</Constant>'

    def feature(self, at: int) -> str:
        return reference(self.feature_field(at))

    def working(self, name: str) -> str:
        return reference(self.field(name))

    def apply(self, operator: Operator, *terms: str) -> str:
        if len(terms) == 1:
            return terms[0]
        on_gap = False if operator in COMPARISONS else None
        return call(_FUNCTIONS.get(operator, operator), *terms, mapMissingTo=on_gap)

    def exp(self, power: str) -> str:
        return call("exp", power)

    def is_gap(self, value: str, holds: bool = True) -> str:
        return call("isMissing" if holds else "isNotMissing", value)

    def has_level(self, at: int, levels: Sequence[int], holds: bool = True) -> str:
        listed = (string(self.tokens(at)[level]) for level in levels)
        return call("isIn" if holds else "isNotIn", self.feature(at), *listed, mapMissingTo=False)

    def cases(self, whens: Sequence[tuple[str, str]], otherwise: str | None) -> str:
        rest = [otherwise] if otherwise else []
        for test, result in reversed(whens):
            rest = [call("if", test, result, *rest)]
        return rest[0]
