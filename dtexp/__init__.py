"""dtexp: declarative experiments with decision trees.

Names are imported on first use, so that `dtexp --help` loads no numerical library.
"""

import pkgutil
from typing import TYPE_CHECKING, Any

from dtexp.errors import DtexpError, DtexpNotice

if TYPE_CHECKING:
    from dtexp.api import explain, monitor, rules, run
    from dtexp.estimators import (
        C45Classifier,
        CARTClassifier,
        CARTRegressor,
        DistilledClassifier,
        DistilledRegressor,
        ForestClassifier,
        ForestRegressor,
        GBDTClassifier,
        GBDTRegressor,
        ID3Classifier,
        RuleListClassifier,
        ScorecardClassifier,
    )
    from dtexp.estimators.storage import load
    from dtexp.model import Model

__version__ = "0.2.0"
__all__ = [
    "C45Classifier",
    "CARTClassifier",
    "CARTRegressor",
    "DistilledClassifier",
    "DistilledRegressor",
    "DtexpError",
    "DtexpNotice",
    "ForestClassifier",
    "ForestRegressor",
    "GBDTClassifier",
    "GBDTRegressor",
    "ID3Classifier",
    "Model",
    "RuleListClassifier",
    "ScorecardClassifier",
    "explain",
    "load",
    "monitor",
    "rules",
    "run",
]
_HOMES = {
    "Model": "model",
    "load": "estimators.storage",
    "run": "api",
    "explain": "api",
    "rules": "api",
    "monitor": "api",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'dtexp' has no attribute '{name}'")
    return pkgutil.resolve_name(f"dtexp.{_HOMES.get(name, 'estimators')}:{name}")


def __dir__() -> list[str]:
    return __all__
