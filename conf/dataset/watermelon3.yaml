# Zhou Zhihua's watermelon set 3.0, with two numeric columns.
name: watermelon3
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
