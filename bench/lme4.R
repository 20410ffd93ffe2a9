# Writes one of lme4's tables, fits it, and prints the CPU seconds of the fit alone.
# Usage: Rscript lme4.R verbagg|insteval TABLE
arguments <- commandArgs(TRUE)
invisible(loadNamespace("lme4"))
if (arguments[1] == "verbagg") {
  table <- lme4::VerbAgg[c("Anger", "Gender", "btype", "situ", "id", "item")]
  table$y <- as.integer(lme4::VerbAgg$r2 == "Y")
  times <- system.time(
    lme4::glmer(y ~ Anger + Gender + btype + situ + (1 | id) + (1 | item), table, binomial)
  )
} else {
  table <- lme4::InstEval[c("y", "service", "s", "d")]
  times <- system.time(lme4::lmer(y ~ service + (1 | s) + (1 | d), table))
}
write.csv(table, arguments[2], row.names = FALSE, quote = FALSE)
cat(times[["user.self"]] + times[["sys.self"]])
