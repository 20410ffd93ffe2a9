#include "study.h"

extern const command compare_command;

static int run(char **argv)
{
    study self = {0};
    const option own[] = {
        {"optimize", "NAME", OPTION_TEXT, &self.options.optimize,
         "find the best value of this option of each model, with the curve around it"},
        {"by", "WHAT", OPTION_TEXT, &self.options.by,
         "what that minimises: evidence or cv (evidence)"},
        {0}};
    tokui_result *result = NULL;
    tokui_error err = {0};
    if (study_open(&self, &compare_command, own, argv))
        tokui_compare(self.table, (const char *const *)self.read.operands + 1, self.read.count - 1,
                      &self.options, &result, &err);
    return study_close(&self, result, &err);
}

const command compare_command = {
    .name = "compare",
    .summary = "rank candidate models of a table",
    .usage = "DATA MODEL...",
    .details =
        "Fits each candidate, and says which predicts best, which has the most evidence, and "
        "which\n"
        "cannot be told apart. DATA is delimited text with a header, or - for standard input.\n"
        "A MODEL is a family with a formula and options, or a model file. Any option may be a\n"
        "range 1:6 or a list [0.1, 1, 10], which makes one candidate for each value.\n\n"
        "  polynomial(y ~ x, degree=)         prior=watanabe, tau=, r=\n"
        "  linear(y ~ a + b)                  prior_sd=, noise_sd=\n"
        "  logistic(y ~ .), poisson(y ~ a)    prior_sd=\n"
        "  mixture(y, k=)                     alpha=, mean=, kappa=, shape=, scale=, sd=, phi=, "
        "weights=\n"
        "  mixture(a + b, k=)                 covariance=full, diagonal or spherical; equal=true\n"
        "  mixture(a + b + c, k=)             categorical=b + c, where their levels are numbers\n"
        "  mixture(y ~ x, k=)                 a mixture of regressions, with the same options\n"
        "  mixture(y, k=, family=poisson)     alpha=, shape=, mean=; or family=binomial, trials=\n"
        "  latent_class(., k=)                alpha=, shape=, phi=, weights=\n"
        "  hmm(y, states=)                    those of mixture, alpha=, family=, sequence=, "
        "initial=\n"
        "  factor(., k=)                      rotation=, loading_sd=, intercept=false, weights=\n"
        "  reduced_rank(y1 + y2 ~ ., rank=)   prior_sd=, noise_sd=, intercept=false\n"
        "  network(y ~ x, hidden=)            prior_sd=, noise_sd=, bias=false\n"
        "  path/to/file.model(k=)             any of the file's const lines\n",
    .examples = "  tokui compare examples/galaxies.csv 'mixture(velocity, k=1:6)'\n"
                "  tokui compare examples/cars.csv 'polynomial(dist ~ speed, degree=0:5)' --json\n",
    .run = run};
