# @package _global_
study:
  name: knn_vote
  description: the nearest neighbours of one query, and their votes
  trial: foldpath.trials.knn_vote
  # Each point is [x1, x2, label]. A label is a whole number or a word.
  points: [[1, 1, A], [2, -1, B], [-1, 0, B], [3, 1, A], [-1, -2, A], [1, 3, B], [4, -1, A], [-2, 2, B]]
  query: [1, 0]
  k: [1, 3, 5]
