# `Rscript glmtree.R data.csv runs`: prints "ready", then the seconds and leaves of each fit.

suppressMessages(library(partykit))
arguments <- commandArgs(trailingOnly = TRUE)
data <- read.csv(arguments[1], stringsAsFactors = TRUE)

predictors <- setdiff(names(data), "y")
regressors <- c("1", predictors[sapply(data[predictors], is.numeric)])
formula <- as.formula(
  paste("y ~", paste(regressors, collapse = "+"), "|", paste(predictors, collapse = "+"))
)

cat("ready\n")
for (run in seq_len(as.integer(arguments[2]))) {
  flush(stdout())
  taken <- system.time(tree <- glmtree(formula, data, family = binomial, prune = "BIC"))
  cat(taken[["elapsed"]], width(tree), "\n")
}
