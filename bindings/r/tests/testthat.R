library(testthat)
library(admbcl)

test_check("admbcl")
