name: spread
power: 0.5
