name: wave
description: "a synthetic truth: two classes on the unit square, either side of a wave"
function: foldpath.data.functions.wave
arguments: {amplitude: 0.25, frequency: 2}
low: 0
high: 1
dimensions: 2
task: classification
noise: 0.2 # the chance that a fair coin replaces a label
