# Disease progression in 442 patients: a regression.
name: diabetes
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
