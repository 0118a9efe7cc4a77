# The third MONK's problem: 432 robots.
name: monks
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
