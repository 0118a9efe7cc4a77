# Prints rpart's tree for a CSV file, a node a line (depth, column, rows), then its predictions.
library(rpart)
data <- read.csv(commandArgs(TRUE)[1], stringsAsFactors = TRUE, na.strings = "")
tree <- rpart(y ~ ., data, control = rpart.control(cp = 0, xval = 0, maxdepth = 30))
depth <- floor(log2(as.numeric(rownames(tree$frame))))
cat(paste(depth, tree$frame$var, tree$frame$n), sep = "\n")
cat("predictions\n")
predicted <- if (is.factor(data$y)) predict(tree, data, type = "class") else predict(tree, data)
cat(as.character(predicted), sep = "\n")
