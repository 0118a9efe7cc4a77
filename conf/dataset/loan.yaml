# Li Hang's 15 loan applications.
name: loan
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
