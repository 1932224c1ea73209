_target_: hydra_plugins._foldpath.OptunaSweeper
n_trials: 20 # different settings to try; each is run with every seed that is swept
n_jobs: 4 # settings that are proposed together, and that a parallel launcher runs at once
sampler: tpe # or random
n_startup_trials: 8 # drawn at random before tpe takes over
seed: 0 # of the sampler
params: null # ranges by key, as on the command line
