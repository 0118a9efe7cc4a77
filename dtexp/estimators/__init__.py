"""The scikit-learn face of the engine."""

from dtexp.estimators.forest import ForestClassifier, ForestRegressor
from dtexp.estimators.gbdt import GBDTClassifier, GBDTRegressor
from dtexp.estimators.readable import (
    DistilledClassifier,
    DistilledRegressor,
    RuleListClassifier,
    ScorecardClassifier,
)
from dtexp.estimators.trees import C45Classifier, CARTClassifier, CARTRegressor, ID3Classifier

__all__ = [
    "C45Classifier",
    "CARTClassifier",
    "CARTRegressor",
    "DistilledClassifier",
    "DistilledRegressor",
    "ForestClassifier",
    "ForestRegressor",
    "GBDTClassifier",
    "GBDTRegressor",
    "ID3Classifier",
    "RuleListClassifier",
    "ScorecardClassifier",
]
