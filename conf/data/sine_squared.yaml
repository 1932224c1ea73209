name: sine_squared
description: "a synthetic truth: sin²(2πx) on [0, 1]"
function: foldpath.data.functions.sine_squared
arguments: {frequency: 2}
low: 0
high: 1
dimensions: 1
noise: 0.07 # standard deviation
