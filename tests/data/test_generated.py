"""The sets that follow from a rule have the figures that are published for them."""

import numpy as np
import pytest

from dtexp.data import generated


def test_the_complete_ones_have_their_published_counts():
    assert generated.tic_tac_toe().table.x_wins.value_counts().to_dict() == {"yes": 626, "no": 332}
    assert generated.balance_scale().table.tips.value_counts().tolist() == [288, 288, 49]
    assert len(generated.monks().table) == 432


def test_the_drawn_ones_come_near_their_bayes_rates():
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import cross_val_score

    for source, rate in ((generated.led(), 0.74), (generated.waveform(), 0.86)):
        X, y = source.table.iloc[:, :-1].replace({"on": 1, "off": 0}), source.table[source.target]
        found = cross_val_score(LogisticRegression(max_iter=500), np.asarray(X, float), y).mean()
        assert found == pytest.approx(rate, abs=0.035)
