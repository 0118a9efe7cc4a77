# Zhou Zhihua's watermelon set 2.0.
name: watermelon2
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
