# 1,000 noisy blends of three waves.
name: waveform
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
