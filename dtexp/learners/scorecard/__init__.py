"""A scorecard: boosted stumps, summed by column and cut down to a few lines of points."""

from dtexp.learners.scorecard.card import fit_scorecard

__all__ = ["fit_scorecard"]
