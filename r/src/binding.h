/* What the routines share. An R error jumps out of C, so every object of the library belongs to a
 * handle from the start, and the garbage collector frees it. */
#ifndef TOKUI_R_BINDING_H
#define TOKUI_R_BINDING_H

#define R_NO_REMAP
#include <R_ext/Rdynload.h>
#include <Rinternals.h>
#include <stdbool.h>

#include "tokui/tokui.h"

/* The routines that R calls, each with its number of arguments. */
#define ROUTINES(X)                                                                                \
    X(release, 1)                                                                                  \
    X(table_read, 2)                                                                               \
    X(table_new, 3)                                                                                \
    X(compare, 4)                                                                                  \
    X(fit, 4)                                                                                      \
    X(show_model, 4)                                                                               \
    X(posterior_draws, 1)                                                                          \
    X(posterior_log_lik, 2)                                                                        \
    X(posterior_latent, 2)                                                                         \
    X(latent_csv, 2)                                                                               \
    X(posterior_responses, 1)                                                                      \
    X(posterior_observed, 2)                                                                       \
    X(posterior_replicates, 3)                                                                     \
    X(write_replicates, 2)                                                                         \
    X(result_render, 3)                                                                            \
    X(result_fit, 4)                                                                               \
    X(result_predict, 4)                                                                           \
    X(result_bytes, 1)                                                                             \
    X(result_load, 1)                                                                              \
    X(result_read, 1)                                                                              \
    X(respell, 1)                                                                                  \
    X(is_live, 1)                                                                                  \
    X(keeper_new, 1)                                                                               \
    X(keeper_state, 1)                                                                             \
    X(loo_new, 3)                                                                                  \
    X(loo_begin_model, 2)                                                                          \
    X(loo_set_beta, 2)                                                                             \
    X(loo_add_observations, 2)                                                                     \
    X(loo_expect, 4)                                                                               \
    X(loo_add_file, 3)                                                                             \
    X(loo_add_sample, 2)                                                                           \
    X(loo_finish, 1)                                                                               \
    X(result_contents, 1)                                                                          \
    X(result_pointwise, 3)                                                                         \
    X(result_labels, 2)                                                                            \
    X(result_json, 1)                                                                              \
    X(evidence, 3)                                                                                 \
    X(evidence_compare, 2)                                                                         \
    X(rlct, 2)                                                                                     \
    X(kl, 4)                                                                                       \
    X(simulate, 4)                                                                                 \
    X(simulation_contents, 1)                                                                      \
    X(simulation_csv, 2)                                                                           \
    X(page, 1)

#define ARGUMENTS_1 SEXP
#define ARGUMENTS_2 SEXP, SEXP
#define ARGUMENTS_3 SEXP, SEXP, SEXP
#define ARGUMENTS_4 SEXP, SEXP, SEXP, SEXP
#define DECLARE(name, count) SEXP r_##name(ARGUMENTS_##count);
ROUTINES(DECLARE)

/* Raises the failure as a condition of class tokui_error, or as an interrupt. */
void check(tokui_status status, const tokui_error *err);
void refuse(const char *format, ...) __attribute__((format(printf, 1, 2)));

typedef enum handle_kind {
    TEXT,
    JSON,
    TABLE,
    RESULT,
    POSTERIOR,
    LATENT,
    LOO,
    RLCT,
    KL,
    SIMULATION,
    REPORT
} handle_kind;

/* Allocating may raise an error, so make the handle before the call and fill it afterwards. */
SEXP handle_new(handle_kind kind);
handle_kind kind_of(SEXP handle);
void *handle_get(SEXP handle, handle_kind kind);

/* Calls a function of the library whose last output is an object, and leaves that in `handle`. */
#define CALL_INTO(handle, type, function, ...)                                                     \
    do {                                                                                           \
        type *made = NULL;                                                                         \
        tokui_error failure;                                                                       \
        const tokui_status outcome = function(__VA_ARGS__, &made, &failure);                       \
        R_SetExternalPtrAddr(handle, made);                                                        \
        check(outcome, &failure);                                                                  \
    } while (0)

/* In UTF-8, until the routine returns. NULL stands for NULL and NA. */
const char *text_of(SEXP text);
const char *const *texts_of(SEXP texts);
SEXP utf8(const char *text);

/* Of a vector of doubles; NULL stands for NULL. */
const double *numbers_of(SEXP numbers);

/* A list of a report's JSON as R values, and of its text. Both are TEXT handles. */
SEXP contents_of(SEXP json, SEXP text);

/* For a call's `progress`. It listens for Ctrl-C, and draws a bar if `user` is not NULL. */
int watch(void *user, double done);
int watch_work(void *user, double done, double seconds_left, const char *model, const char *stage);
void *watch_start(SEXP show_bar);
void watch_end(void);

/* Runs R code from a callback, which must not jump over the library's frames. False after an error,
 * which watch_end then raises. */
bool run_in_callback(SEXP (*body)(void *), void *data);

void register_keeper(DllInfo *library);

/* Each reads a named list as the library wants it. */
tokui_options study_options(SEXP list, SEXP show_bar);
tokui_table_options table_options(SEXP list);
tokui_loo_options loo_options(SEXP list, SEXP show_bar);
tokui_draws_options draws_options(SEXP list);
tokui_rlct_options rlct_options(SEXP list, SEXP show_bar);
tokui_experiment experiment_options(SEXP list);
tokui_evidence_options evidence_options(SEXP list, SEXP show_bar);
tokui_sample sample_fields(SEXP list);
tokui_kl_options kl_options(SEXP list, SEXP show_bar);

#endif
