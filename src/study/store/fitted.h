/* Models with their draws, kept after their samplers are gone. */
#ifndef TK_STUDY_STORE_FITTED_H
#define TK_STUDY_STORE_FITTED_H

#include <stdatomic.h>

#include "base/channel.h"
#include "result/result.h"
#include "study/setup/candidates.h"

/* Has its own arena, so that threads can fill in different ones at once. */
typedef struct tk_fitted {
    tk_arena arena;
    struct tk_store *store;
    tk_model *model;
    tk_spec spec;       /* its text, source and flags; without a text for a caller's own model */
    tk_columns columns; /* the responses and predictors, in the store's table */
    tk_random random;
    tk_draws draws; /* as they were sampled; none where a closed form made them needless */
    size_t warmup, max_depth;
} tk_fitted;

/* The models of one study and their rows. Results and posteriors share it. */
typedef struct tk_store {
    tk_arena arena;
    atomic_size_t users;
    tokui_table *table; /* its own; NULL while the frame is of the caller's */
    tk_frame frame;
    size_t count;
    tk_fitted *fits;
} tk_store;

/* With one user, and no models yet. NULL for lack of memory. */
tk_store *tk_store_new(size_t count);
void tk_store_release(tk_store *store);

/* Makes the arena a user until it is freed. False, with the arena failed, for lack of memory. */
bool tk_store_share(tk_store *store, tk_arena *arena);

/* Takes over the models, after a failure too. With `is_lasting` it copies the columns that they
 * need, and depends on nothing else afterwards. */
tokui_status tk_store_fill(tk_store *store, const tk_candidates *candidates, tk_model **models,
                           bool is_lasting, tokui_error *err);

/* Copies the draws; or if there are more than `most`, an even sample of each chain. */
tokui_status tk_fitted_keep(tk_fitted *fitted, const tk_draws *draws, size_t most,
                            tokui_error *err);

/* Its draws, thinned as above, or else exact ones from its closed form. They may borrow from it or
 * live in `arena`. Fails with TOKUI_EINVAL where it has neither. */
tokui_status tk_fitted_draws(const tk_fitted *fitted, size_t most, tk_arena *arena, tk_draws *draws,
                             tokui_error *err);

static inline bool tk_fitted_has_draws(const tk_fitted *fitted)
{
    return fitted->draws.length > 0 || fitted->model->type->conjugacy.draw_posterior;
}

/* Fails unless the result has kept its models. */
static inline tokui_status tk_check_kept(const tokui_result *result, tokui_error *err)
{
    return result && result->models->fitted
               ? TOKUI_OK
               : tk_fail(err, TOKUI_EINVAL,
                         "this needs a result of compare or fit that was made with keep");
}

/* Its random stream and draws, as the saved fit's format has them. The model must be in place. */
void tk_move_fitted(tk_channel *channel, tk_fitted *fitted);

#endif
