# @package _global_
# A column that names each row has the highest information gain, and predicts nothing.
# ID3 falls for it, and so does plain gain ratio. C4.5's rules do not.
defaults:
  - override /dataset: weather_id

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      algo: id3,c45_textbook,c45
