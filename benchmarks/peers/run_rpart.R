# With "time DATA XVAL MINSPLIT MINBUCKET", prints the seconds and leaves of a tree at cp = 0.
# With "folds DATA FOLDS", prints each row's held-out class probabilities at rpart's defaults.
library(rpart)
args <- commandArgs(trailingOnly = TRUE)
data <- foreign::read.arff(args[2])

if (args[1] == "time") {
  sizes <- as.integer(args[3:5])
  # No surrogates or competitors, which dtexp does not search for by default either.
  control <- rpart.control(
    cp = 0, xval = sizes[1], minsplit = sizes[2], minbucket = sizes[3],
    maxsurrogate = 0, maxcompete = 0
  )
  seconds <- system.time(tree <- rpart(y ~ ., data, control = control))[["elapsed"]]
  cat(seconds, sum(tree$frame$var == "<leaf>"), "\n")
} else {
  folds <- scan(args[3], quiet = TRUE)
  probabilities <- matrix(0, nrow(data), nlevels(data$y))
  for (fold in unique(folds)) {
    training <- data[folds != fold, ]
    training$y <- droplevels(training$y)
    found <- predict(rpart(y ~ ., training, xval = 0), data[folds == fold, ])
    probabilities[folds == fold, match(colnames(found), levels(data$y))] <- found
  }
  write.table(probabilities, row.names = FALSE, col.names = FALSE)
}
