# foldpath reports a sweep's progress itself.
version: 1
root: null
