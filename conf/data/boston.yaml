defaults: [file, _self_]
name: boston
description: house values in 506 Boston tracts, from 12 attributes
