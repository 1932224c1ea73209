name: friedman
description: "a synthetic truth: a smooth function of five out of ten attributes"
function: foldpath.data.functions.friedman
arguments: {}
low: 0
high: 1
dimensions: 10
noise: 1 # standard deviation
