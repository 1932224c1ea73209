# @package _global_
# The few attributes whose subsets are all tried.
study:
  attributes: ${oc.select:by_data.${data.name}.attributes,null} # by name
  count: 5 # without names, the first this many that forward search adds on the fitting rows
by_data:
  boston: &boston {attributes: [AGE, INDUS, NOX, RM, TAX]}
  boston_full: *boston
