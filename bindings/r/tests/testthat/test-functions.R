test_that("the objective and its derivatives are those of the formula, whatever the model prints", {
  m <- probe()
  x <- c(0.5, -1, 2)
  expect_equal(m$par, c("x[1]" = 0, "x[2]" = 0, "x[3]" = 0))
  expect_equal(m$fn(x), 10.5)
  expect_equal(m$gr(x), c("x[1]" = 0, "x[2]" = -6, "x[3]" = -1.75))
  expect_equal(unname(m$he(x)), rbind(c(4, 0, 1), c(0, 2, 0), c(1, 0, 2.125)))
  expect_identical(m$fn(c(105, 0, 0)), Inf)
  expect_identical(m$fn(c(NA, 0, 0)), NaN)
  expect_error(m$fn(1:2), "estimates 3 parameters, and was given 2", class = "admb_error")
  expect_error(m$he(c(0, NA, 0)), "x[2] is missing", fixed = TRUE)
})

test_that("data and reports keep their order and their declared indices", {
  m <- probe(start = list(x = 4))
  expect_equal(m$report(), list(
    x = c("1" = 4, "2" = 4, "3" = 4), corner = probe_data$cube[2, 2, 1] + 50, letters = 3, f = 78
  ))
  data <- m$report(c("cube", "ragged"))
  expect_equal(data$cube, array(probe_data$cube, c(2, 3, 2), list(0:1, 1:3, 5:6)))
  expect_equal(data$ragged, list("3" = c("1" = 1, "2" = 2), "4" = c("1" = 30, "2" = 40, "3" = 50)))
  expect_error(m$report("cornre"), "the nearest name is corner")
})

test_that("bad data are refused by name", {
  expect_error(probe(list(centre = 1:4)), "probe.tpl:13: centre, with the indices 1:3, needs 3 values, and was given 4")
  expect_error(probe(list(cube = array(0, c(3, 2, 2)))), "needs 2 by 3 by 2 values, and was given 3 by 2 by 2")
  expect_error(probe(list(ragged = list(1:3, 1:2))), "ragged(3), with the indices 1:2, needs 2", fixed = TRUE)
  expect_error(probe(list(centre = c(1, NA, 3))), "centre(2) is missing", fixed = TRUE)
  expect_error(probe(list(lengths = c(2L, NA))), "lengths(4) is missing", fixed = TRUE)
  expect_error(probe(list(n = 2.5)), "n is 2.5, but it is declared as an integer")
  expect_error(probe(list(n = 2e9)), "centre needs 2000000000 values")
  expect_error(probe(list(weight = "2")), "weight needs numbers")
  expect_error(probe(list(weight = NULL, wieght = 2)), "no weight\nhint: the nearest name among them is wieght")
  expect_warning(probe(list(spare = 1)), "not used.*spare", class = "admb_warning")
})

test_that("a first point that is not finite is explained", {
  expect_warning(probe()$fn(c(105, 0, 0)), "probe.tpl:[0-9]+")
})

test_that("bounded parameters have internal values, which cannot be mistaken for natural ones", {
  m <- survey(start = list(tow_sd = 0.7))
  expect_equal(m$natural()[["tow_sd"]], 0.7)
  expect_equal(m$par[["internal(tow_sd)"]], asin(2 * 0.69 / 4.99 - 1) * 2 / pi)
  expect_equal(m$natural(m$internal(c(tow_sd = 2)))[1:3], c(level = 0, trend = 0, tow_sd = 2))
  expect_error(m$fn(m$natural()), "natural values")
})

test_that("nlminb reaches the program's own optimum", {
  m <- survey()
  fit <- admb_fit(m)
  best <- nlminb(m$par, m$fn, m$gr)
  # The handle's objective has the penalty of the bounds, which is below 1e-6.
  expect_equal(best$objective, fit$objective, tolerance = 1e-6)
  expect_equal(m$natural(best$par), coef(fit), tolerance = 1e-4)
  expect_lt(max(abs(m$gr(fit$par))), 1e-4)
})

test_that("with random effects, nlminb reaches the closed form, and errors follow", {
  m <- survey(random = "year_dev", free = "log_year_sd")
  best <- nlminb(m$par, m$fn, m$gr)
  expect_equal(best$objective, mixed_model$objective, tolerance = 1e-6)
  fit <- admb_errors(m, best$par)
  expect_equal(coef(fit), mixed_model$estimates, tolerance = 1e-4)
  expect_equal(unname(vcov(fit)[1:2, 1:2]), mixed_model$line_covariance, tolerance = 1e-4)
  expect_equal(m$fn(best$par), best$objective)
})
