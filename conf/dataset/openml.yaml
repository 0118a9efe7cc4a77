# A data set from OpenML, by name or by id. Needs the network.
name: openml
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
id: ???
version: null
target: null
