/* Ranking candidate models of one table. */
#ifndef TOKUI_COMPARE_H
#define TOKUI_COMPARE_H

#include "tokui/cluster.h"
#include "tokui/result.h"
#include "tokui/table.h"

/** A field at zero or NULL takes its default, which is given in brackets. A field that has a
 *  command-line option has the same name. */
typedef struct tokui_options {
    size_t size;
    uint64_t seed;  /* any value, 0 too; 1 where the options are NULL */
    size_t threads; /* (all cores) */
    tokui_progress progress;
    void *user;          /* for `progress` */
    int drop_missing;    /* leave out rows with a missing cell, for all the models alike */
    const char *sampler; /* "auto", "nuts", "langevin", "gibbs" or "sgld" */
    const char *metric;  /* "auto", "diagonal" or "dense" */
    double precision;    /* run until the free energy's error is this many nats (0.1) */
    /* Independent chains (4). Each tunes for `warmup` iterations (500), and then runs for at least
     * `iterations` (1000) and at most `budget` (4000). A trajectory has at most 2^max_depth steps
     * (10). A ladder of temperatures has defaults of its own. */
    size_t chains, warmup, iterations, budget, max_depth;
    double acceptance;       /* the rate to tune the step for (0.8) */
    const tokui_table *test; /* held-out rows, whose loss is added */
    int refit;               /* refit without each observation whose Pareto k is high */
    size_t kfold;            /* cross-validate by refitting this many times */
    const char *group;       /* a column, whose groups are held out whole */
    /* For tokui_fit alone, but for `predict`. */
    int temper;                 /* add the free energy, WBIC and lambda */
    double beta;                /* sample prior x likelihood^beta (1; with `local`, 1 / log n) */
    const tokui_table *predict; /* rows, whose predictive distribution is added */
    int local;                  /* estimate the local learning coefficient */
    /* The precision of the normal prior that holds a local run at its point (1), and the variance
     * of the noise of "sgld" (tuned). */
    double localization, step;
    size_t batch; /* rows in a minibatch of "sgld" (256) */
    /* For tokui_compare alone: an option of the models whose best value is to be found, and whether
     * by "evidence" or "cv" (evidence). */
    const char *optimize, *by;

    int figures; /* keep what the figures of tokui_result_report need of the draws */
    const tokui_cluster *cluster; /* for tokui_compare and tokui_simulate; or NULL */

    /* For tokui_compare and tokui_fit. */
    const char *criteria; /* some of "prediction", "evidence" and "theory", between commas */
    const char *route;    /* "auto", "reference" or "ladder" */
    double time_limit;    /* stop after this many seconds, with the estimates so far */

    /* With this, a call that a stop or a candidate's failure ends gives its status and a result
     * too, if any model has estimates. Start with the result NULL, and free it whatever the status.
     */
    int partial_results;

    tokui_monitor monitor; /* called in place of `progress` */

    /* For tokui_fit: fail before sampling unless tokui_posterior_latent can be called afterwards,
     * with this table or NULL. */
    int latent;
    const tokui_table *latent_for;

    /* For tokui_compare, with one regression: search the subsets of its terms, and give the best
     * ten as the candidates. */
    int subsets;
    int reserved; /* leave it 0 */

    /* For tokui_compare and tokui_fit. */
    const char *check;  /* of the fit to the data: "quick", "full" or "none" (quick) */
    const char *repair; /* of leave-one-out: "auto" or "none" (auto) */
    /* Predict each row after the first `future` from the rows before it; and estimate leave-one-out
     * and WAIC from `subsample` random rows. */
    size_t future, subsample;
    double level;        /* of the intervals (0.9) */
    const char *average; /* the models' weights in a prediction: "stacking" or "probability" */
    int keep;            /* the result keeps the models and their draws, for tokui/use.h */

    /* For tokui_fit alone. The first draws from the prior, and fits nothing. With the second it
     * fails before sampling unless the model can draw responses. */
    int prior_only, replicates;
    int reserved_too; /* leave it 0 */
    const char *at;   /* the point for `local`, such as "a=0, b=[1, 2]" */
} tokui_options;
#define TOKUI_OPTIONS_INIT                                                                         \
    {                                                                                              \
        .size = sizeof(tokui_options), .seed = 1                                                   \
    }

/** Fits every candidate that the `count` specs expand to, such as "mixture(velocity, k=1:6)", and
 *  ranks them. The result does not depend on the number of threads. `options` may be NULL.
 *  Free the result with tokui_result_free. */
TOKUI_API tokui_status tokui_compare(const tokui_table *table, const char *const *specs,
                                     size_t count, const tokui_options *options,
                                     tokui_result **result, tokui_error *err);

#endif
