"""What one would write without dtexp: Hydra, scikit-learn and MLflow's fluent calls."""

import hydra
import matplotlib.pyplot as plt
import mlflow
from omegaconf import DictConfig
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import cross_validate
from sklearn.tree import DecisionTreeClassifier, plot_tree


@hydra.main(version_base="1.3")
def main(config: DictConfig) -> None:
    X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    model = DecisionTreeClassifier(random_state=config.seed)
    scoring = ["accuracy", "balanced_accuracy", "f1_macro", "roc_auc", "neg_log_loss"]
    mlflow.set_tracking_uri("sqlite:///script.db")
    with mlflow.start_run():
        mlflow.log_params(model.get_params())
        for name, scores in cross_validate(model, X, y, cv=10, scoring=scoring).items():
            mlflow.log_metric(name, scores.mean())
            mlflow.log_metric(f"{name}_std", scores.std())
        figure, axes = plt.subplots()
        plot_tree(model.fit(X, y), ax=axes)
        mlflow.log_figure(figure, "tree.png")
        plt.close(figure)
        trusted = ["sklearn.tree._tree.Tree"]
        mlflow.sklearn.log_model(model, name="model", skops_trusted_types=trusted)


if __name__ == "__main__":
    main()
