# @package _global_
study:
  name: knn_vote
  description: the nearest neighbours of one query, and their votes
  trial: foldpath.trials.knn_vote
  # Each point is [x1, x2, label]. A label is a whole number or a word. Points are numbered from 1.
  points: [[-2, 2, 1], [-1, -2, -1], [-1, 0, 1], [1, 1, -1], [1, 3, 1], [2, -1, 1], [3, 1, -1], [4, -1, -1]]
  query: [1, 0]
  k: [1, 3, 5]
