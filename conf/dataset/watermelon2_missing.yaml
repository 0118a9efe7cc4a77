# Zhou Zhihua's watermelon set 2.0α, with gaps.
name: watermelon2_missing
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
