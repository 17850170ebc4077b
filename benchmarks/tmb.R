# Fits a random-effects workload with TMB, and prints the objective and the CPU seconds that the fit and its errors took.
# Usage, in a copy of this folder: Rscript tmb.R [WORKLOAD DATA]
# The first call compiles the models, and without arguments that is all. Compiling and reading are not timed.
library(TMB)
args <- commandArgs(trailingOnly = TRUE)
if (!file.exists(dynlib("tmb"))) compile("tmb.cpp", flags = "-O2 -g0", framework = "TMBad")
if (length(args) < 2) quit()
dyn.load(dynlib("tmb"))

# Each of these takes the numbers of a data file, and gives the data and the starting values of its template.
glmm_negbin <- function(numbers) {
  rows <- matrix(numbers[-(1:3)], ncol = numbers[3] + 1, byrow = TRUE)
  list(data = list(group_size = numbers[2], y = rows[, 1], X = rows[, -1], log_factorial = lfactorial(rows[, 1])),
       fixed = list(intercept = 0, beta = numeric(numbers[3]), log_size = 0, log_sd = 0),
       random = list(u = numeric(numbers[1])))
}

state_space <- function(numbers) {
  list(data = list(y = numbers[-1], log_factorial = lfactorial(numbers[-1])),
       fixed = list(log_mean = 1, log_sd = -1, phi_raw = 1),
       random = list(x = numeric(numbers[1])))
}

lattice <- function(numbers) {
  m <- numbers[1]
  one_axis <- 2 - 2 * cos(pi * (0:(m - 1)) / m)
  list(data = list(m = m, y = numbers[-1], lambda = as.vector(outer(one_axis, one_axis, "+"))),
       fixed = list(mu = 0, log_tau = 0, log_kappa = 0),
       random = list(u = numeric(m * m)))
}

crossed <- function(numbers) {
  columns <- matrix(numbers[-(1:3)], ncol = 4)
  list(data = list(site = columns[, 1] - 1, observer = columns[, 2] - 1, x = columns[, 3], y = columns[, 4]),
       fixed = list(b = numeric(2), log_sd = numeric(2)),
       random = list(u = numeric(numbers[2]), v = numeric(numbers[3])))
}

sam <- function(numbers) {
  years <- numbers[1]
  ages <- numbers[2]
  observed <- matrix(numbers[-(1:2)], nrow = ages)
  list(data = list(logC = observed[, 1:years], logI = observed[, -(1:years)]),
       fixed = list(logq = numeric(ages), logsd = numeric(5), trho = 0, logR = 0, logFmean = 0),
       random = list(logN = matrix(0, ages, years), logF = matrix(0, ages, years)))
}

cohorts <- function(numbers) {
  years <- numbers[1]
  list(data = list(logC = matrix(numbers[2 + 1:(years * numbers[2])], ncol = years), logI = tail(numbers, years)),
       fixed = list(logR = 7, logq = 0, a50 = 3, logsd = rep(-1, 3)),
       random = list(dev = numeric(years), logF = numeric(years)))
}

given <- match.fun(args[1])(scan(args[2], comment.char = "#", quiet = TRUE))
took <- system.time({
  model <- MakeADFun(c(given$data, workload = args[1]), c(given$fixed, given$random), random = names(given$random),
                     DLL = "tmb", silent = TRUE)
  fit <- nlminb(model$par, model$fn, model$gr, control = list(iter.max = 1000, eval.max = 1000))
  errors <- sdreport(model, getReportCovariance = FALSE)
})
cat(sprintf("objective %.6f\nseconds %.2f\n", fit$objective, took[["user.self"]] + took[["sys.self"]]))
