# Quinlan's 14 days, with temperature and humidity as numbers.
name: weather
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
