# Times one of R's trees for methods.py: prints its processor seconds and its leaves.
#   Rscript methods.R data.csv mob <regressor>...
#   Rscript methods.R data.csv cart [<smallest leaf> <depth>]

given <- commandArgs(trailingOnly = TRUE)
data <- read.csv(given[1], stringsAsFactors = TRUE, na.strings = "")
names(data)[ncol(data)] <- "y"
data$y <- factor(data$y)

if (given[2] == "mob") {
  suppressMessages(library(partykit))
  sides <- sapply(list(given[-(1:2)], setdiff(names(data), "y")), paste, collapse = "+")
  formula <- as.formula(paste("y ~", sides[1], "|", sides[2]))
  repeats <- 1
  leaves <- function() width(suppressWarnings(glmtree(formula, data = data, family = binomial)))
} else {
  library(rpart)
  limits <- as.numeric(given[3:4])
  control <- if (anyNA(limits)) rpart.control() else rpart.control(
    cp = 0, minbucket = limits[1], minsplit = 2 * limits[1], maxdepth = limits[2], xval = 10
  )
  repeats <- 5
  leaves <- function() sum(rpart(y ~ ., data, control = control)$frame$var == "<leaf>")
}

seconds <- Inf
for (turn in seq_len(repeats)) seconds <- min(seconds, sum(system.time(found <- leaves())[1:2]))
cat(seconds, found)
