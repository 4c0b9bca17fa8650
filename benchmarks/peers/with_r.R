# data.table + lm + sandwich: `Rscript with_r.R TASK FILE`. The last line is the answer.

library(data.table)
setDTthreads(0) # every core; the default is half of them

predictors <- c("x1", "x2", "x3")

summarised <- function(model) {
  print(summary(model))
  model
}

std_errors <- function(model, covariance) {
  errors <- sqrt(diag(covariance))
  print(cbind(estimate = coef(model), std_error = errors))
  errors
}

fit <- function(path) {
  coef(summarised(lm(y ~ ., fread(path))))[["x1"]]
}

huber <- function(path) {
  model <- MASS::rlm(y ~ ., fread(path), scale.est = "Huber")
  coef(summarised(model))[["x1"]]
}

groups <- function(path) {
  data <- fread(path, select = c("y", predictors, "shop"))
  table <- data[, {
    estimates <- coef(summary(lm(y ~ x1 + x2 + x3)))
    list(term = rownames(estimates), estimate = estimates[, 1], std_error = estimates[, 2])
  }, by = shop]
  fwrite(table)
  table[term == "x1", mean(estimate)]
}

categories <- function(path) {
  data <- fread(path, select = c("y", predictors, "region"), stringsAsFactors = TRUE)
  coef(summarised(lm(y ~ ., data)))[["x1"]]
}

robust <- function(path) {
  model <- lm(y ~ ., fread(path))
  std_errors(model, sandwich::vcovHC(model, type = "HC3"))[["x1"]]
}

clusters <- function(path) {
  data <- fread(path, select = c("y", predictors, "shop"), stringsAsFactors = TRUE)
  model <- lm(y ~ x1 + x2 + x3, data)
  std_errors(model, sandwich::vcovCL(model, cluster = data$shop, type = "HC1"))[["x1"]]
}

timestamps <- function(path) {
  data <- fread(path, tz = "UTC")
  data[, time := as.numeric(time) / 86400]
  coef(summarised(lm(y ~ ., data)))[["time"]]
}

# Fails if a package is missing, which is how the benchmarks know to skip R.
versions <- function() {
  sprintf(
    "%s (data.table %s, sandwich %s)",
    getRversion(), packageVersion("data.table"), packageVersion("sandwich")
  )
}

arguments <- commandArgs(trailingOnly = TRUE)
answer <- do.call(arguments[1], as.list(arguments[-1]))
writeLines(format(answer, digits = 17))
