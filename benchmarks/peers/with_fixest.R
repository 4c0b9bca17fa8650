# data.table + fixest: `Rscript with_fixest.R TASK FILE`. The last line is the answer.

library(data.table)
library(fixest)
setDTthreads(0) # every core; the default is half of them
setFixest_nthreads(getDTthreads())

predictors <- c("x1", "x2", "x3")

shown <- function(model) {
  print(model)
  model
}

one <- function(path) {
  coef(shown(feols(y ~ x1, fread(path, select = c("y", "x1")))))[["x1"]]
}

export <- function(path) {
  used <- c("revenue", "spend", "price", "discount", "region")
  formula <- revenue ~ log(spend) + price + discount | region
  se(shown(feols(formula, fread(path, select = used), vcov = "hetero")))[["price"]]
}

absorb <- function(path) {
  se(shown(feols(y ~ x1 + x2 + x3 | firm + year, fread(path), cluster = ~firm)))[["x1"]]
}

stores <- function(path) {
  data <- fread(path, select = c("y", predictors, "store"))
  coef(shown(feols(y ~ x1 + x2 + x3 | store, data)))[["x1"]]
}

# Fails if a package is missing, which is how the benchmarks know to skip fixest.
versions <- function() {
  as.character(packageVersion("fixest"))
}

arguments <- commandArgs(trailingOnly = TRUE)
answer <- do.call(arguments[1], as.list(arguments[-1]))
writeLines(format(answer, digits = 17))
