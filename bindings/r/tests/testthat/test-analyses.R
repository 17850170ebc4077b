test_that("a fit answers R's generics", {
  fit <- admb_fit(survey(random = "year_dev", free = "log_year_sd"))
  expect_true(fit$converged)
  expect_equal(coef(fit), mixed_model$estimates, tolerance = 1e-4)
  expect_equal(sqrt(vcov(fit)["tow_sd", "tow_sd"]), mixed_model$tow_sd_error, tolerance = 1e-4)
  expect_equal(AIC(fit), 2 * mixed_model$objective + 8, tolerance = 1e-6)
  expect_equal(confint(fit, level = 0.9), confint.default(fit, level = 0.9))
  biomass <- subset(as.data.frame(fit), name == "biomass")
  expect_equal(unname(confint(fit, "biomass")), cbind(biomass$lower95, biomass$upper95))
  expect_equal(fit$report("biomass")$biomass, setNames(biomass$value, 2011:2022), tolerance = 1e-7)
  expect_output(print(summary(fit)), "The fit converged.*year_dev\\[2011\\] +random")

  pdf(NULL)
  on.exit(dev.off())
  expect_identical(plot(fit), fit)
  expect_identical(plot(fit, c("trend", "biomass")), fit)
})

test_that("estimates go by their names", {
  m <- survey(free = "year_dev")
  fit <- admb_fit(m)
  expect_equal(survey(free = "year_dev", start = coef(fit))$par, fit$par, tolerance = 1e-9)
  expect_equal(m$natural(rev(fit$par)), coef(fit), tolerance = 1e-9)
  expect_error(survey(fix = "level")$fn(survey(fix = "trend")$par), "no value for trend", class = "admb_error")
})

test_that("nothing that is asked for is dropped in silence", {
  m <- survey(random = "year_dev", free = "log_year_sd")
  expect_warning(fit <- admb_fit(m, flags = "-biascorrect -fixx trend=0"), "did you mean -fix", class = "admb_warning")
  expect_warning(confint(fit, method = "profile"), "method")
  known <- as.list(mixed_model$estimates)
  variance <- 1 / (ncol(log_catch) / known$tow_sd^2 + exp(-2 * known$log_year_sd))
  biomass <- summary(fit)["biomass[2022]", ]
  expect_equal(biomass$corrected / biomass$value, 1 + variance / 2, tolerance = 1e-5)
})

test_that("data by name reach a scenario as the data file would", {
  data <- list(peel = 0, first = 2011, latest = 2022, tows = 5, log_catch = as.data.frame(log_catch + 1))
  table <- admb_scenarios(survey(data), c("no trend, \"flat\"" = "-fix trend=0"), track = "level")
  expect_equal(table$scenario[2], "no trend, \"flat\"")
  expect_equal(table$level, c(mixed_model$estimates[["level"]], mean(log_catch)) + 1, tolerance = 1e-5)
})

test_that("profiles, peels, residuals and simulations are tables", {
  fit <- admb_fit(survey(fix = list("year_dev", tow_sd = 0.5)))
  year <- c(row(log_catch)) - 1
  profile <- profile(fit, "trend", -0.1, 0, by = 0.05)
  squares <- vapply(profile$value, function(trend) deviance(lm(c(log_catch) - trend * year ~ 1)), 0)
  expect_equal(diff(profile$objective), diff(squares) / 0.5, tolerance = 1e-6)
  pdf(NULL)
  on.exit(dev.off())
  expect_identical(plot(profile), profile)

  retro <- admb_retro(fit, "peel", 1, track = c("trend", "biomass"))
  expect_equal(retro$peels$trend[2], coef(lm(c(log_catch) ~ year, subset = year < 11))[[2]], tolerance = 1e-4)
  residuals <- residuals(fit)
  expect_equal(sort(residuals$residual), sort(unname(residuals(lm(c(log_catch) ~ year)))) / 0.5, tolerance = 1e-4)
  simulation <- admb_simulate(fit, 2, track = "trend")
  expect_equal(simulation$truth[simulation$name == "trend"][1], coef(fit)[["trend"]])
})

test_that("posterior takes the draws, and agrees with the program's diagnostics", {
  skip_if_not_installed("posterior")
  m <- survey(random = "year_dev", fix = c(tow_sd = 0.4))
  draws <- suppressWarnings(admb_sample(m, 300, 200, chains = 2, seed = 1))
  table <- posterior::as_draws_df(draws)
  expect_equal(c(posterior::nchains(table), posterior::niterations(table)), c(2, 300))
  own <- attr(draws, "diagnostics")
  rhat <- posterior::rhat(posterior::extract_variable_matrix(table, "year_dev[2011]"))
  expect_equal(rhat, own$rhat[own$variable == "year_dev[2011]"], tolerance = 1e-4)
  # The posterior is normal about the estimate, with an SD of 0.03.
  expect_lt(abs(mean(draws$trend) - mixed_model$estimates[["trend"]]), 0.015)
})
