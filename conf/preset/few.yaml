# @package _global_
# The few attributes whose subsets are all tried.
study:
  # Their names, or a count: the first that many that forward search adds on the fitting rows.
  attributes: ${oc.select:by_data.${data.name}.attributes,5}
by_data:
  boston: &boston {attributes: [AGE, INDUS, NOX, RM, TAX]}
  boston_full: *boston
