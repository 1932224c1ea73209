name: quadratic
description: "a synthetic truth: 2 + x − 0.5x² on [−3, 3]"
function: foldpath.data.functions.polynomial
arguments:
  coefficients: [2, 1, -0.5] # by rising power of x
low: -3
high: 3
dimensions: 1
noise: 0.4 # standard deviation
