# The 1984 votes of 435 members of Congress, with gaps (Jeff Schlimmer, UCI).
name: vote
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
