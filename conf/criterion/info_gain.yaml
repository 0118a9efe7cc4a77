# Fall in entropy, in bits.
name: info_gain
