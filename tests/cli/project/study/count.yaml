# @package _global_
study:
  name: count
  description: the size of a table
  trial: errands.count
