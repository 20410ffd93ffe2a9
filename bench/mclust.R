# Runs mclust's default search, or factanal on the items of bfi. Prints a line for each table: the
# CPU seconds of the fits alone, and the number of clusters that mclust chose.
# Usage: Rscript mclust.R mclust|factanal TABLE...
arguments <- commandArgs(TRUE)
suppressMessages(library(mclust))
for (path in arguments[-1]) {
  table <- Filter(is.numeric, read.csv(path))
  chosen <- 0
  if (arguments[1] == "mclust") {
    times <- system.time(chosen <- Mclust(table, verbose = FALSE)$G)
  } else {
    complete <- na.omit(table[1:25])
    repeats <- 10
    times <- system.time(for (k in rep(3:7, repeats)) factanal(complete, k)) / repeats
  }
  cat(times[["user.self"]] + times[["sys.self"]], chosen, "\n")
}
