# 1,000 loan applicants (Hans Hofmann, UCI).
name: german_credit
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
