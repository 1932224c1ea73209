defaults: [file, _self_]
name: boston_full
description: the same with the race-derived attribute B, for the subset studies
