# Your own CSV, TSV, Excel, Parquet or ARFF file.
name: file
task: null  # classification or regression; null reads it off the target
positive: null  # null is the set's own, or the rarer of two classes
features: null  # the columns to use, in the order that settles ties
drop: null
weight: null  # a column of case weights
weight_kind: null  # count or relative; null reads it off the weights
amount: null  # a column of the money at stake, which is never a feature
classes: null  # in the order that settles ties
copies: null  # together or apart; null keeps equal rows in one fold unless chance explains them
special: null  # codes that are not amounts, by column: {score: [-999, -1]}
sheet: null
encoding: utf-8
header_row: null  # its number, or the numbers of several to join
missing: null  # cells that mean a gap: [-999, unknown], or by column {score: [-999]}
missing_by: value  # so -999 is also -999.0; or spelling
decimal: null  # point or comma
dayfirst: null
latest_year: null  # that a year of two digits can mean
letter_case: null  # ignore or keep, where levels differ by case alone
path: ???
target: null  # null is the last column
categorical: null  # columns to read as text
