library(testthat)
library(tokui)

test_check("tokui")
