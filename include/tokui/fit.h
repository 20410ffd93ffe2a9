/* One posterior: its summary, criteria and draws. */
#ifndef TOKUI_FIT_H
#define TOKUI_FIT_H

#include "tokui/compare.h"

typedef struct tokui_posterior tokui_posterior;

/** Samples the one model that `spec` names. `options` may be NULL, and so may `posterior` where
 *  the draws are not wanted. The posterior does not depend on `table` afterwards. Free them with
 *  tokui_result_free and tokui_posterior_free. */
TOKUI_API tokui_status tokui_fit(const tokui_table *table, const char *spec,
                                 const tokui_options *options, tokui_result **result,
                                 tokui_posterior **posterior, tokui_error *err);

TOKUI_API size_t tokui_posterior_chains(const tokui_posterior *posterior);

/** In each chain. */
TOKUI_API size_t tokui_posterior_draws(const tokui_posterior *posterior);

/** A parameter's or derived quantity's name, such as "mu[2]"; NULL past the last. */
TOKUI_API const char *tokui_posterior_name(const tokui_posterior *posterior, size_t index);

/** Its draws, chains end to end; NULL past the last. They live as long as the posterior. */
TOKUI_API const double *tokui_posterior_values(const tokui_posterior *posterior, size_t index);

/** Fills `values` with the sampler's record of each draw, by its column in Stan CSV: "lp__",
 *  "accept_stat__", "stepsize__", "treedepth__", "n_leapfrog__", "divergent__" or "energy__". */
TOKUI_API tokui_status tokui_posterior_statistic(const tokui_posterior *posterior, const char *name,
                                                 double *values, tokui_error *err);

/** Fills `log_lik` with one run of n for each of `count` draws from `first`, counted over the
 *  chains end to end. */
TOKUI_API tokui_status tokui_posterior_log_lik(const tokui_posterior *posterior, size_t first,
                                               size_t count, double *log_lik, tokui_error *err);

/** Takes the next bytes of a file. Return nonzero to stop the call with TOKUI_EIO. */
typedef int (*tokui_writer)(void *user, const char *bytes, size_t length);

/** Writes chain number `chain`, from 1, as Stan CSV with log_lik; 0 writes all as one chain. */
TOKUI_API tokui_status tokui_posterior_write_csv(const tokui_posterior *posterior, size_t chain,
                                                 tokui_writer write, void *user, tokui_error *err);

/** The JSON that CmdStanPy expects in NAME_config.json beside NAME.csv, where `csv_name` is that
 *  file's name. Free it with tokui_text_free. */
TOKUI_API tokui_status tokui_posterior_config(const tokui_posterior *posterior, size_t chain,
                                              const char *csv_name, char **text, tokui_error *err);

/** A response's name; NULL past the last. */
TOKUI_API const char *tokui_posterior_response(const tokui_posterior *posterior, size_t index);

/** Fills `values` with a run of n for each response, coded as replicates are. NaN is missing. */
TOKUI_API tokui_status tokui_posterior_observed(const tokui_posterior *posterior, double *values,
                                                tokui_error *err);

/** Fills `values` with responses drawn for a table's rows, or if that is NULL for the n fitted
 *  ones. Each draw of the posterior gives a run of those rows for each response. */
TOKUI_API tokui_status tokui_posterior_replicates(const tokui_posterior *posterior,
                                                  const tokui_table *table, double *values,
                                                  tokui_error *err);

/** Writes those of the fitted rows as CSV: a header, and a line for each draw. */
TOKUI_API tokui_status tokui_posterior_write_replicates(const tokui_posterior *posterior,
                                                        tokui_writer write, void *user,
                                                        tokui_error *err);

TOKUI_API void tokui_posterior_free(tokui_posterior *posterior);

/** Columns of numbers with a value for each row: "row", from 1; then "p1", "p2", ... and "class",
 * or "score1", ... and "sd1", ...; and "mcse", the largest Monte Carlo error in the row. */
typedef struct tokui_latent tokui_latent;

/** The class probabilities or factor scores of a table's rows, or if that is NULL of the fitted
 *  ones. Fails with TOKUI_EINVAL for a model that has neither. */
TOKUI_API tokui_status tokui_posterior_latent(const tokui_posterior *posterior,
                                              const tokui_table *table, tokui_latent **latent,
                                              tokui_error *err);

TOKUI_API size_t tokui_latent_rows(const tokui_latent *latent);

/** A column's name and its values; NULL past the last. They live as long as `latent`. */
TOKUI_API const char *tokui_latent_name(const tokui_latent *latent, size_t index);
TOKUI_API const double *tokui_latent_values(const tokui_latent *latent, size_t index);

/** All the columns, with a header. Free it with tokui_text_free. */
TOKUI_API tokui_status tokui_latent_csv(const tokui_latent *latent, char **text, tokui_error *err);

TOKUI_API void tokui_latent_free(tokui_latent *latent);

#endif
