# Quinlan's 14 days, all as categories.
name: weather_nominal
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
