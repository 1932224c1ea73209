# @package hydra
# The suffix keeps apart the commands that start in the same second.
run:
  dir: outputs/${now:%Y-%m-%d}/${now:%H-%M-%S}-${random_suffix:}
sweep:
  dir: ${hydra.run.dir}
  subdir: ${hydra.job.num}
# foldpath writes the resolved config itself. Hydra's copy may hold variables of the environment.
output_subdir: null
