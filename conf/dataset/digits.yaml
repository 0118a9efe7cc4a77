# 1,797 handwritten digits.
name: digits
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
