# Writes R's answers, which the tests of LOTUS, MOB, CART and stepwise models read.
#
#   Rscript tests/r/answers.R ../shared/data/suite tests/r
#
# Rows with a missing value are left out. A node is known by its size and the sum of its row numbers.

suppressMessages({library(partykit); library(rpart)})
folders <- commandArgs(trailingOnly = TRUE)

read_set <- function(name) {
  path <- file.path(folders[1], paste0(name, ".csv"))
  data <- na.omit(read.csv(path, stringsAsFactors = TRUE, na.strings = ""))
  names(data)[ncol(data)] <- "y"
  data$y <- factor(data$y)
  rownames(data) <- NULL
  data
}

each <- function(items, answer) do.call(rbind, lapply(items, answer))

store <- function(frame, name) {
  numbers <- sapply(frame, is.double)
  frame[numbers] <- signif(frame[numbers], 7)
  write.csv(frame, file.path(folders[2], name), row.names = FALSE, quote = FALSE, na = "")
}

store(each(c("Blowdown", "credit_data"), function(set) {
  data <- read_set(set)
  each(setdiff(names(data), "y"), function(variable) {
    x <- groups <- data[[variable]]
    if (is.numeric(x)) {
      below_top <- max(x[x < max(x)])
      quintiles <- pmin(quantile(x, 1:4 / 5, type = 1), below_top)
      groups <- droplevels(cut(x, c(-Inf, unique(quintiles), Inf)))
    }
    counts <- table(groups, data$y)
    pearson <- suppressWarnings(chisq.test(counts, correct = FALSE))
    trend <- NA
    if (is.numeric(x))
      trend <- prop.trend.test(counts[, 2], rowSums(counts), tapply(x, groups, mean))$statistic
    data.frame(set, variable, pearson = pearson$statistic, df = pearson$parameter, trend)
  })
}), "lotus.csv")

models <- read.csv(file.path(folders[2], "mob_models.csv"))
mob <- lapply(seq_len(nrow(models)), function(at) {
  set <- models$set[at]
  data <- read_set(set)
  splitters <- setdiff(names(data), "y")
  formula <- paste("y ~", gsub(" ", "+", models$regressors[at]), "|", paste(splitters, collapse = "+"))
  tree <- suppressWarnings(glmtree(as.formula(formula), data = data, family = binomial))
  leaf_of_row <- predict(tree, type = "node")
  lapply(nodeids(tree), function(id) {
    node <- nodeapply(tree, id)[[1]]
    rows <- which(leaf_of_row %in% nodeids(node))
    key <- data.frame(set, n = length(rows), row_sum = sum(rows))
    split <- if (is.terminal(node)) NA else names(tree$data)[node$split$varid]
    test <- node$info$test
    p <- if (length(node$info$p.value)) node$info$p.value else NA
    list(
      node = cbind(key, deviance = 2 * node$info$objfun, split, p),
      tests = if (id %in% c(1, 2))
        cbind(key, variable = colnames(test), statistic = test[1, ], p = test[2, ])
    )
  })
})
mob <- unlist(mob, recursive = FALSE)
store(each(mob, function(own) own$node), "mob_nodes.csv")
store(each(mob, function(own) own$tests), "mob_tests.csv")

store(each(c("Blowdown", "credit_data", "OJ", "spam7"), function(set) {
  data <- read_set(set)
  each(c("gini", "entropy"), function(criterion) {
    tree <- rpart(
      y ~ ., data, parms = list(split = if (criterion == "gini") "gini" else "information"),
      control = rpart.control(cp = -1, minbucket = 30, minsplit = 60, maxdepth = 5, xval = 0)
    )
    numbers <- as.integer(rownames(tree$frame))
    leaf_of_row <- numbers[tree$where]
    each(seq_along(numbers), function(at) {
      steps_down <- floor(log2(leaf_of_row)) - floor(log2(numbers[at]))
      rows <- which(steps_down >= 0 & leaf_of_row %/% 2^steps_down == numbers[at])
      split <- sub("<leaf>", NA, tree$frame$var[at])
      data.frame(set, criterion, n = length(rows), row_sum = sum(rows), split)
    })
  })
}), "cart_nodes.csv")

store(each(c("Blowdown", "credit_data"), function(set) {
  control <- rpart.control(cp = 0, minbucket = 30, minsplit = 60, maxdepth = 5, xval = 0)
  tree <- rpart(y ~ ., read_set(set), control = control)
  wrong <- tree$cptable[, "rel error"] * tree$frame$dev[1]
  data.frame(set, leaves = tree$cptable[, "nsplit"] + 1, wrong)
}), "cart_sequence.csv")

store(each(c("credit_data", "HMDA"), function(set) {
  data <- read_set(set)
  terms <- data[sapply(data, is.numeric)]
  for (name in setdiff(names(data)[sapply(data, is.factor)], "y"))
    for (level in levels(data[[name]])) terms[[paste0(name, "=", level)]] <- +(data[[name]] == level)
  terms$y <- data$y
  scope <- reformulate(sprintf("`%s`", setdiff(names(terms), "y")))
  each(c("aic", "bic"), function(by) {
    price <- if (by == "aic") 2 else log(nrow(data))
    model <- suppressWarnings(step(glm(y ~ 1, binomial, terms), scope, trace = 0, k = price))
    chosen <- gsub("`", "", names(coef(model))[-1])
    data.frame(set, by, deviance = deviance(model), terms = paste(chosen, collapse = " "))
  })
}), "stepwise.csv")
