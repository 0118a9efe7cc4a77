"""Many trees as one model: bagging and boosting."""
