defaults: [file, _self_]
name: ionosphere
description: good and bad radar returns, from 34 attributes of 351 signals
