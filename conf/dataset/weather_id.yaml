# Quinlan's 14 days as categories, with a column that names each day.
name: weather_id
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
