# Tan, Steinbach and Kumar's 10 borrowers.
name: debt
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
