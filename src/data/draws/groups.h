/* Observations that are left out together. */
#ifndef TK_DATA_DRAWS_GROUPS_H
#define TK_DATA_DRAWS_GROUPS_H

#include "data/draws/draws.h"
#include "data/table.h"

/* Starts as {0}: no groups. */
typedef struct tk_groups {
    const char *source; /* for messages */
    size_t rows;
    tk_levels levels;
    /* A list from a file may or may not have a header: its reading without the first line. */
    tk_levels after_header;
} tk_groups;

tokui_status tk_groups_of_labels(const char *const *labels, size_t count, tk_arena *arena,
                                 tk_groups *groups, tokui_error *err);

/* One label a line, or a table. `column` may be NULL if the table has but one, and so may
 * `encoding`. */
tokui_status tk_groups_read(const char *path, const char *column, const char *encoding,
                            tk_arena *arena, tk_groups *groups, tokui_error *err);

/* The groups of n observations. Fails if the labels are more or fewer. */
tokui_status tk_groups_for(const tk_groups *groups, size_t n, const tk_levels **levels,
                           tokui_error *err);

/* Which observations to add up. */
typedef struct tk_group_range {
    const size_t *codes; /* each observation's group; NULL puts all in group 0 */
    size_t first, count;
    bool from_prior; /* then a likelihood may be zero */
} tk_group_range;

/* sums[(group - first) * all draws + s] is the group's log-likelihood at draw s. */
tokui_status tk_sum_groups(const tk_given_draws *draws, const tk_group_range *range, tk_pool *pool,
                           double *sums, tokui_error *err);

#endif
