defaults:
  - _self_
  - dataset: german_credit
  - eval: cv
  - criterion: auto
  - prune: none
  - algo: cart  # after the two groups that each algorithm overrides
  - experiment: null
  - override hydra/launcher: local
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

seed: 0
metric: null  # roc_auc for two classes, accuracy for more, rmse for regression
threads: -1  # -1 is one for each core
plugins: null  # modules to import, so that they can register things
lang: null  # en or zh; else DTEXP_LANG, else en
resume: false  # skip jobs that have finished before

cutoff:  # for two classes; with neither, the likeliest or the cheapest class is predicted
  probability: null  # predict the positive class from this probability on
  share: null  # or for this share of the rows, the riskiest

tune:  # such as tune.prune.confidence=[0.05,0.25], chosen inside each fold
  folds: 5

tracking:
  dir: runs
  uri: null  # else MLFLOW_TRACKING_URI, else a SQLite file in `dir`
  experiment: dtexp
  sweep: null

hydra:
  job: {name: dtexp, chdir: false}
  output_subdir: null  # the run's config.yaml artifact takes its place
  run:
    dir: ${tracking.dir}
  sweep:
    dir: ${tracking.dir}/hydra/${now:%Y%m%d-%H%M%S-%f}
    subdir: .
  callbacks:
    sweep:
      _target_: dtexp.config.hooks.SweepCallback
