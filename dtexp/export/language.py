"""What a language must be able to say, for a model to be written in it as formulas."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Literal

from dtexp.errors import DtexpError

Operator = Literal["+", "-", "*", "/", "=", "<=", ">", ">=", "and", "or"]


class Language(ABC):
    """A test on a gap is not true, and is never negated."""

    title: str
    most_nesting: int  # of one part of a tree within another
    most_characters: int

    @abstractmethod
    def number(self, value: float) -> str: ...

    @abstractmethod
    def feature(self, at: int) -> str:
        """Its value as the engine has it: a number, a rank or a level."""

    @abstractmethod
    def working(self, name: str) -> str:
        """The result of an earlier step."""

    @abstractmethod
    def apply(self, operator: Operator, *terms: str) -> str: ...

    @abstractmethod
    def exp(self, power: str) -> str: ...

    @abstractmethod
    def is_gap(self, value: str, holds: bool = True) -> str: ...

    @abstractmethod
    def has_level(self, at: int, levels: Sequence[int], holds: bool = True) -> str:
        """Whether a feature has one of the levels, which may be UNSEEN; or else has another."""

    @abstractmethod
    def cases(self, whens: Sequence[tuple[str, str]], otherwise: str | None) -> str:
        """The result of the first test that is true. Without `otherwise` that is a gap."""

    def check_size(self, n_characters: int) -> None:
        if n_characters > self.most_characters:
            raise DtexpError(
                f"The {self.title} would pass {self.most_characters / 1e6:g} million characters, "
                "its limit. Use fewer or smaller trees (--leaves, algo.n_estimators, "
                "algo.min_samples_leaf), or score with `dtexp predict` or the MLflow model."
            )


class Names:
    """Gives out names that differ, in more than letter case, from each other and from columns'."""

    def __init__(self, columns: Iterable[str], most_bytes: int = 10_000) -> None:
        self._most_bytes = most_bytes
        self._taken = {self.cut(name).casefold() for name in columns}

    def cut(self, name: str, room: int = 0) -> str:
        return name.encode()[: self._most_bytes - room].decode(errors="ignore")

    def new(self, wanted: str) -> str:
        name, number = self.cut(wanted), 1
        while name.casefold() in self._taken:
            number += 1
            name = f"{self.cut(wanted, len(str(number)) + 1)}_{number}"
        self._taken.add(name.casefold())
        return name
