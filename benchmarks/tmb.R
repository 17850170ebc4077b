# Fits glmm_negbin or state_space with TMB, and prints the objective and the seconds that the fit and its errors took.
# Usage, in a folder that holds a copy of that model's tmb.cpp: Rscript tmb.R MODEL [DATA]
# The first call compiles the model, and without DATA that is all. Compiling and reading are not timed.
library(TMB)
args <- commandArgs(trailingOnly = TRUE)
if (!file.exists(dynlib("tmb"))) compile("tmb.cpp", flags = "-O2", framework = "TMBad")
if (length(args) < 2) quit()
dyn.load(dynlib("tmb"))

numbers <- scan(args[2], comment.char = "#", quiet = TRUE)
if (args[1] == "glmm_negbin") {
  rows <- matrix(numbers[-(1:3)], ncol = numbers[3] + 1, byrow = TRUE)
  data <- list(group_size = numbers[2], y = rows[, 1], X = rows[, -1])
  start <- list(intercept = 0, beta = numeric(numbers[3]), log_size = 0, log_sd = 0, u = numeric(numbers[1]))
} else {
  data <- list(y = numbers[-1])
  start <- list(log_mean = 1, log_sd = -1, phi_raw = 1, x = numeric(numbers[1]))
}
data$log_factorial <- lfactorial(data$y)

took <- system.time({
  model <- MakeADFun(data, start, random = tail(names(start), 1), DLL = "tmb", silent = TRUE)
  fit <- nlminb(model$par, model$fn, model$gr, control = list(iter.max = 1000, eval.max = 1000))
  errors <- sdreport(model)
})
cat(sprintf("objective %.6f\nseconds %.2f\n", fit$objective, took[["elapsed"]]))
