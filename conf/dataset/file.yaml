# Your own CSV, TSV, Excel, Parquet or ARFF file.
name: file
task: null  # classification or regression; null reads it off the target
positive: null  # null is the set's own, or the rarer of two classes
features: null  # the columns to use, in the order that settles ties
drop: null
weight: null  # a column of case weights
sheet: null
encoding: utf-8
missing: null  # cells that mean a gap, such as [-999, unknown]
decimal: null  # point or comma
dayfirst: null
letter_case: null  # ignore or keep, where levels differ by case alone
path: ???
target: null  # null is the last column
categorical: null  # columns to read as text
