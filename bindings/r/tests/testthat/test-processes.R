test_that("two models live side by side", {
  one <- probe()
  other <- probe(list(centre = c(0, 0, 1)))
  expect_equal(c(one$fn(), other$fn(), one$fn()), c(14, 1, 14))
  expect_equal(unname(coef(admb_fit(other))), c(0, 0, 1), tolerance = 1e-4)
  expect_setequal(list.files(awkward_folder), paste0("probe", c(".tpl", ".cpp", ".htp", ".obj", program_suffix())))
})

test_that("a crash is an ordinary error, and the model goes on", {
  m <- probe()
  expect_error(m$fn(c(101, 0, 0)), "exit status 3.*The stock has collapsed", class = "admb_error")
  expect_error(m$gr(c(102, 0, 0)), "crashed|exit status")
  expect_error(m$fn(c(104, 0, 0)), "probe.tpl:[0-9]+: .*4")
  expect_equal(m$fn(), 14)
  expect_error(admb_fit(probe(start = list(x = 101))), "The stock has collapsed")
})

test_that("Ctrl-C stops a model that hangs, and no process or folder is left behind", {
  skip_on_os("windows")
  skip_if_not_installed("ps")
  gc()
  before <- children()
  m <- probe(start = list(x = 103))
  script <- "until [ -e \"$1\"/$2*/hanging ]; do sleep 0.1; done; kill -INT $3"
  interrupted <- function(kind, work) {
    sender <- processx::process$new("sh", c("-c", script, "sh", m$folder, kind, Sys.getpid()))
    on.exit(sender$wait())
    tryCatch(work, interrupt = function(condition) TRUE)
  }
  expect_true(interrupted("session", m$fn()))
  expect_true(interrupted("fit", admb_fit(m)))
  expect_length(setdiff(children(), before), 0)
  expect_equal(m$fn(c(0, 0, 0)), 14)

  close(m)
  expect_false(dir.exists(m$folder))
  expect_error(m$fn(), "closed")
  probe()
  gc()
  expect_length(setdiff(children(), before), 0)
})

test_that("a fork gets a program of its own", {
  skip_on_os("windows")
  m <- probe()
  values <- parallel::mclapply(1:2, function(i) m$fn(c(0, i, 0)), mc.cores = 2)
  expect_equal(values, list(11, 10))
  expect_equal(m$fn(), 14)
})

test_that("a template is built only when it has changed, and a program opens as it is", {
  skip_without_admb()
  template <- admb_example()
  survey()
  expect_no_message(admb_model(template))
  expect_equal(admb_model(tools::file_path_sans_ext(template))$fn(), survey()$fn())

  broken <- file.path(tempfile(), "survey.tpl")
  dir.create(dirname(broken))
  file.copy(paste0(tools::file_path_sans_ext(template), program_suffix()), dirname(broken), copy.date = TRUE)
  writeLines("DATA_SECTION\n  init_nothing n", broken)
  expect_error(suppressMessages(admb_model(broken)), "cannot build.*survey.tpl:2")
})
