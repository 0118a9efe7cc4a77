# 958 last positions of the game.
name: tic_tac_toe
task: null
positive: null
features: null
drop: null
weight: null
weight_kind: null
amount: null
classes: null
copies: null
special: null
