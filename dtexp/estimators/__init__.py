"""The scikit-learn face of the engine."""

from dtexp.estimators.trees import C45Classifier, CARTClassifier, CARTRegressor, ID3Classifier

__all__ = ["C45Classifier", "CARTClassifier", "CARTRegressor", "ID3Classifier"]
