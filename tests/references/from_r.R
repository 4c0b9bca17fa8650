# R's figures for the tests. It needs the packages sandwich, lmtest, car and fixest. From the project's root:
#
#     Rscript tests/references/from_r.R > tests/references/from_r.json

# The same rows as SMALL in tests/samples.py, with the categories of the tests of terms.
row <- 1:36
small <- data.frame(
  x = (row * 7) %% 11 + 1, z = (row * 5) %% 13 / 2, w = row %% 4 + 1, firm = row %% 7,
  a = c("a", "b", "c")[row %% 3 + 1],
  b = c("p", "q")[(row %/% 3) %% 2 + 1],
  c = c("u", "v", "w")[(row %/% 6) %% 3 + 1]
)
small$y <- 3 + small$x^2 / 4 - small$z + row^2 %% 17
weighted <- lm(y ~ x + z, small, weights = w)

robust_errors <- lapply(
  list(
    hc1 = sandwich::vcovHC(weighted, "HC1"),
    hc3 = sandwich::vcovHC(weighted, "HC3"),
    hac = sandwich::NeweyWest(weighted, lag = 3, prewhite = FALSE, adjust = TRUE),
    cluster = sandwich::vcovCL(weighted, cluster = ~firm, type = "HC1")
  ),
  function(covariance) sqrt(diag(covariance))
)

# lmtest's tests are run on the rows scaled by the root of their weights, as docs/method.md says.
diagnose <- function(model) {
  root <- sqrt(if (is.null(weights(model))) 1 else weights(model))
  X <- root * model.matrix(model)
  y <- root * small$y
  list(
    reset_p = lmtest::resettest(y ~ 0 + X)$p.value,
    breusch_pagan_p = lmtest::bptest(y ~ 0 + X)$p.value,
    durbin_watson = lmtest::dwtest(y ~ 0 + X)$statistic,
    max_cook = max(cooks.distance(model)),
    aic = AIC(model)
  )
}
diagnostics <- list(
  plain = diagnose(lm(y ~ x + z, small)),
  weighted = diagnose(weighted),
  no_intercept = diagnose(lm(y ~ 0 + x + z, small))
)

# For each list of terms: the number of columns, the rank, and the residual sum of squares.
term_lists <- c(
  "a,b", "a:b", "a:x", "x,a:x", "a,a:x", "a:x,b", "a:x,b:x", "a:b,a:c", "x:a,z:a,a:b", "a*b*c",
  "a,b,a:b:c"
)
designs <- sapply(term_lists, simplify = FALSE, function(terms) {
  lapply(list(with_intercept = "y ~", without = "y ~ 0 +"), function(start) {
    model <- lm(as.formula(paste(start, gsub(",", "+", terms))), small)
    c(length(coef(model)), model$rank, deviance(model))
  })
})

# Type II tests, on rows that are out of balance.
crossed <- lm(y ~ x * a + a * c + z, small[-c(1, 2, 4, 9), ], weights = w)
type_two <- function(...) {
  table <- car::Anova(crossed, ...)
  sapply(head(rownames(table), -1), function(term) unlist(table[term, ]), simplify = FALSE)
}
anova <- list(classic = type_two(), hc3 = type_two(white.adjust = "hc3"))

# Two-way clusters. In all but the first, the matrix has a negative eigenvalue.
two_way <- function(model, cluster) {
  covariance <- sandwich::vcovCL(model, cluster = cluster, type = "HC1")
  fixed <- sandwich::vcovCL(model, cluster = cluster, type = "HC1", fix = TRUE)
  list(errors = sqrt(diag(fixed)), least_eigenvalue = min(eigen(covariance)$values))
}
two_ways <- list(
  "z firm,x" = two_way(lm(y ~ z, small), ~ firm + x),
  "x,z firm,a" = two_way(lm(y ~ x + z, small), ~ firm + a),
  "x,z,c firm,c" = two_way(lm(y ~ x + z + c, small), ~ firm + c)
)

larger <- lm(y ~ x + z + a, small, weights = w)
covariances <- list(
  classic = vcov(larger), hc3 = sandwich::vcovHC(larger, "HC3"),
  cluster = sandwich::vcovCL(larger, cluster = ~firm, type = "HC1")
)
hypotheses <- sapply(names(covariances), simplify = FALSE, function(kind) {
  df <- if (kind == "cluster") 6 else larger$df.residual
  test <- function(...) {
    found <- car::linearHypothesis(larger, c(...), vcov. = covariances[[kind]], error.df = df)
    c(found$F[2], found$`Pr(>F)`[2])
  }
  one <- car::deltaMethod(larger, "x + 2*z - 0.5", vcov. = covariances[[kind]])
  list(
    one = c(test("x + 2*z = 0.5"), one$Estimate, one$SE), two = test("ab = ac", "x = 3"),
    nested = test("z = 0", "ab = 0", "ac = 0")
  )
})

# Each level of `half` is a set of firms, so some firms are aliased.
small$half <- small$firm < 3
swallowed <- suppressMessages(car::Anova(lm(y ~ half + factor(firm) + x, small)))
aliased_anova <- list(df = swallowed$Df[1:3], ss = swallowed$`Sum Sq`[2:3], f = swallowed$F[2:3])

flowers <- read.csv("sample_data/iris.csv")
line <- lm(petal_width ~ sepal_length, flowers)
table <- coef(summary(line))
X <- model.matrix(line)
descend <- function(epochs, rate = 0.01) { # the textbook rule, from zero
  beta <- c(0, 0)
  for (epoch in seq_len(epochs)) {
    beta <- beta - rate * crossprod(X, X %*% beta - flowers$petal_width) / nrow(X)
  }
  list(estimates = c(beta), mse = mean((X %*% beta - flowers$petal_width)^2))
}
iris_line <- list(
  estimates = table[, 1], std_errors = table[, 2], p = table[, 4],
  r2 = summary(line)$r.squared, aic = AIC(line), mse = mean(resid(line)^2),
  mae = mean(abs(resid(line))),
  largest_stable_rate = 2 / max(eigen(crossprod(X) / nrow(X))$values),
  after_9999_epochs = descend(9999), after_10000_epochs = descend(10000)
)

# Absorbed effects with clusters. Firms lie within sectors; `other` cuts across both.
at <- 1:120
panel <- data.frame(firm = at %% 24, year = at %/% 25, x = (at * 7) %% 11, w = at %% 5 + 1)
panel <- transform(panel, sector = firm %/% 3, other = at %% 7, y = x / 2 + at^2 %% 17)
absorb <- function(formula, ...) {
  model <- fixest::feols(formula, panel, fixef.tol = 1e-11, ...)
  unname(c(fixest::coeftable(model)[1, c(1, 2, 4)], fixest::r2(model, "wr2")))
}
absorbed <- list(
  "--absorb firm --cluster firm" = absorb(y ~ x | firm, cluster = ~firm),
  "--absorb firm,year --cluster sector" = absorb(y ~ x | firm + year, cluster = ~sector),
  "--absorb firm,year --cluster other" = absorb(y ~ x | firm + year, cluster = ~other),
  "--absorb year,firm,other --cluster firm --weights w" =
    absorb(y ~ x | year + firm + other, cluster = ~firm, weights = ~w)
)

# Huber's fit, with three wild targets. rlm stops early unless it is told not to.
wild <- transform(small, y = replace(y, c(4, 17, 30), c(250, -90, 1e9)))
huber_fit <- function(formula, weight = rep(1, 36)) {
  environment(formula) <- environment()
  model <- MASS::rlm(formula, wild, weights = weight, scale.est = "Huber", acc = 0, maxit = 3000)
  table <- summary(model)$coefficients
  list(estimate = table[, 1], std_error = table[, 2], scale = model$s, trust = model$w)
}
huber <- suppressWarnings(list(
  plain = huber_fit(y ~ x + z), weighted = huber_fit(y ~ x + z, wild$w),
  no_intercept = huber_fit(y ~ 0 + x + z), levels = huber_fit(y ~ x + factor(firm))
))

as_json <- function(value, indent = "") {
  if (is.character(value)) return(sprintf('"%s"', value))
  if (!is.list(value)) {
    numbers <- paste(sprintf("%.17g", value), collapse = ", ")
    return(if (length(value) == 1) numbers else sprintf("[%s]", numbers))
  }
  inner <- paste0(indent, "  ")
  entries <- sprintf('%s"%s": %s', inner, names(value), sapply(value, as_json, inner))
  sprintf("{\n%s\n%s}", paste(entries, collapse = ",\n"), indent)
}
versions <- sapply(c("base", "sandwich", "lmtest", "car", "fixest"), packageDescription, fields = "Version")
writeLines(as_json(list(
  versions = as.list(versions), robust_errors = robust_errors, diagnostics = diagnostics,
  designs = designs, anova = anova, two_ways = two_ways, hypotheses = hypotheses,
  aliased_anova = aliased_anova, iris_line = iris_line, huber = huber, absorbed = absorbed
)))
