# @package _global_
# On Boston, kernel ridge takes the attributes in their own units and has no intercept.
# Any other table is standardised, and gets an intercept and a grid that follows its size.
study:
  written_for: kernel_ridge
model:
  encoding: ${oc.select:by_data.${data.name}.encoding,scaled}
  regressor:
    fit_intercept: ${oc.select:by_data.${data.name}.fit_intercept,true}
  grid:
    gamma: ${oc.select:by_data.${data.name}.gamma,auto}
    sigma: ${oc.select:by_data.${data.name}.sigma,auto}
by_data:
  boston: &boston
    encoding: unscaled
    fit_intercept: false
    gamma: 2**-40..2**-26
    sigma: 2**7..2**13:0.5
  boston_full: *boston
