# @package _global_
study:
  name: idle
  description: a trial that costs nothing, so that all of a job's time is overhead
  trial: idle.idle
