# @package _global_
study:
  name: errand
  description: a trial that costs nothing, and can be made to wait, fail or die
  trial: errands.errand
  x: 1
  z: 0
  label: ""
  waits: [] # the values of x that wait for a file named "go"
  fails: []
  dies: []
  drawn: false
  ballast: 0 # rows of a table
  folder: ${oc.env:ERRAND_FOLDER,null}
