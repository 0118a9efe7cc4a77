# Li Hang's example 8.2: ten points for a regression.
name: ten_points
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
