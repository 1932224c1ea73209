name: file
description: your own table, as CSV, TSV, aligned text, xls, xlsx, ods or Parquet
path: null

# A column is given by its name, or by its position from 1.
target: null # the last column
task: null # or regression, or classification
positive: null # the class that is sought, against all the others; null is the rarer of two
weight: null # the column that says how much each row counts
test: null # a file of rows kept apart, on which the delivered model is scored once
drop: []
use: null # or the only columns to learn from
numeric: [] # columns whose kind is not to be inferred
categorical: []

# null infers it, false turns it off, and anything else is a column.
group: null
time: null
shuffle: null # or a seed that reorders the rows

# What settles an ambiguous file. null infers it.
sheet: null
encoding: null
separator: null # one character, or comma, semicolon, tab, pipe or space
header: null # the number of the row that holds the names, or false
decimal: null # point or comma
dates: null # dmy, mdy or ymd
missing: [] # more spellings of a missing value, such as -999
