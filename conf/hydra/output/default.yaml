# @package hydra
job:
  name: foldpath
# The suffix keeps apart the commands that start in the same second.
run:
  dir: outputs/${now:%Y-%m-%d}/${now:%H-%M-%S}-${random_suffix:}
sweep:
  dir: ${hydra.run.dir}
  subdir: ${hydra.job.num}
