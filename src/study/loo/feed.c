/* Draws that a caller hands over in blocks. */
#include <math.h>
#include <string.h>

#include "data/draws/grid.h"
#include "study/loo/state.h"

tokui_status tk_loo_matrix_of(const tokui_log_lik *block, tk_matrix *matrix, tokui_error *err)
{
    const size_t chains = block->chains ? block->chains : 1, n = block->observations;
    const size_t item = block->type == TOKUI_FLOAT32 ? sizeof(float) : sizeof(double);
    if (!block->values || (block->type != TOKUI_FLOAT32 && block->type != TOKUI_FLOAT64))
        return tk_fail(err, TOKUI_EINVAL,
                       "the block needs values, of type TOKUI_FLOAT64 or TOKUI_FLOAT32");
    TK_TRY(tk_matrix_check_shape(chains, block->draws, n, err));
    const bool packed = !block->chain_stride && !block->draw_stride && !block->observation_stride;
    *matrix = (tk_matrix){
        chains,
        block->draws,
        n,
        item,
        .chain_stride = packed ? (ptrdiff_t)(item * n * block->draws) : block->chain_stride,
        .draw_stride = packed ? (ptrdiff_t)(item * n) : block->draw_stride,
        .observation_stride = packed ? (ptrdiff_t)item : block->observation_stride,
        .memory = block->values};
    return TOKUI_OK;
}

static tokui_status check_texts(const char *const *texts, size_t count, const char *what,
                                tokui_error *err)
{
    for (size_t i = 0; texts && i < count; i++)
        if (!texts[i])
            return tk_fail(err, TOKUI_EINVAL, "%s %zu of the block is NULL", what, i + 1);
    return TOKUI_OK;
}

static tokui_status take_grid(tokui_loo *loo, const tokui_log_lik *block, tokui_error *err)
{
    tk_observation_grid grid = {"", loo->fed_grids++, block->dimension_count,
                                .shown = block->labels};
    size_t n = 1;
    if (grid.axis_count > TK_MAX_AXES)
        return tk_fail(err, TOKUI_EINVAL, "the block has %zu dimensions; the limit is %d",
                       grid.axis_count, TK_MAX_AXES);
    for (size_t a = 0; a < grid.axis_count; a++) {
        const tokui_dimension *given = &block->dimensions[a];
        if (!given->name)
            return tk_fail(err, TOKUI_EINVAL, "dimension %zu of the block has no name", a + 1);
        TK_TRY(check_texts(given->coordinates, given->length, "coordinate", err));
        grid.axes[a] = (tk_grid_axis){given->name, given->length, .texts = given->coordinates};
        if (__builtin_mul_overflow(n, given->length, &n))
            n = SIZE_MAX;
    }
    if (n != block->observations)
        return tk_fail(err, TOKUI_EINVAL,
                       "the block's dimensions make %zu observations, but it has %zu", n,
                       block->observations);
    loo->draws.labels.are_names |= tk_write_grid_labels(&grid, &loo->fed_labels);
    return TOKUI_OK;
}

static tokui_status take_observed(tk_given_draws *draws, const tokui_log_lik *block,
                                  tokui_error *err)
{
    for (size_t i = 0; block->observed && i < block->observations; i++)
        if (!TK_PUSH(&draws->arena, draws->observed, draws->observed_count, block->observed[i]))
            return tk_no_memory(err);
    return TOKUI_OK;
}

static tokui_status take_labels(tokui_loo *loo, const tokui_log_lik *block, tokui_error *err)
{
    tk_label_writer *writer = &loo->fed_labels;
    TK_TRY(take_observed(&loo->draws, block, err));
    TK_TRY(check_texts(block->labels, block->observations, "label", err));
    if (writer->count > 0 && (block->dimensions || block->labels) &&
        !block->dimensions != !loo->fed_grids)
        return tk_fail(err, TOKUI_EINVAL, "only some of the model's blocks have dimensions");
    if (block->dimensions)
        return take_grid(loo, block, err);
    for (size_t i = 0; block->labels && i < block->observations; i++, tk_label_writer_next(writer))
        tk_label_writer_name(writer, block->labels[i], strlen(block->labels[i]));
    return TOKUI_OK;
}

/* Groups and tempering need sums across observations, so then the columns are kept. */
static bool keeps_columns(const tokui_loo *loo)
{
    return loo->groups.source || !isnan(loo->beta);
}

static tokui_status spool_columns(tk_spool *spool, const tk_matrix *matrix, tokui_error *err)
{
    for (size_t i = 0; i < matrix->n; i++) {
        void *room = NULL;
        TK_TRY(tk_spool_extend(spool, matrix->chains * matrix->draws * sizeof(double), &room, err));
        tk_matrix_column(matrix, i, room);
    }
    return TOKUI_OK;
}

tokui_status tk_loo_check_r_eff(const tokui_log_lik *block, tokui_error *err)
{
    for (size_t i = 0; block->r_eff && i < block->observations; i++)
        if (!(block->r_eff[i] > 0 && isfinite(block->r_eff[i])))
            return tk_fail(err, TOKUI_EINVAL, "r_eff %zu of the block is %g; it must be above 0",
                           i + 1, block->r_eff[i]);
    return TOKUI_OK;
}

static tokui_status check_r_eff(const tokui_loo *loo, const tokui_log_lik *block, tokui_error *err)
{
    if (block->r_eff && keeps_columns(loo))
        return tk_fail(err, TOKUI_EINVAL, "with groups or a beta, r_eff can only be one number");
    return tk_loo_check_r_eff(block, err);
}

tokui_status tk_loo_feed_observations(tokui_loo *loo, const tokui_log_lik *block, tokui_error *err)
{
    tk_matrix matrix, *all = &loo->draws.matrix;
    TK_TRY(tk_loo_matrix_of(block, &matrix, err));
    TK_TRY(check_r_eff(loo, block, err));
    if (all->n > 0 && (matrix.chains != all->chains || matrix.draws != all->draws))
        return tk_fail(err, TOKUI_EINVAL,
                       "this block has %zu chains of %zu draws, but the first had %zu of %zu",
                       matrix.chains, matrix.draws, all->chains, all->draws);
    TK_TRY(tk_matrix_check_shape(1, 1, all->n + matrix.n, err));
    TK_TRY(take_labels(loo, block, err));
    *all = tk_matrix_of_columns(NULL, matrix.chains, matrix.draws, all->n + matrix.n);
    loo->draws.has_chains = block->chains > 0;
    if (keeps_columns(loo))
        return spool_columns(&loo->draws.spool, &matrix, err);
    const tk_pointwise_pass_input input = {matrix, .labels = block->labels,
                                           .r_eff = tk_loo_r_eff(loo), .each_r_eff = block->r_eff,
                                           .share = 1};
    return tk_pointwise_pass_add(&loo->sweep, &input, loo->pool, err);
}

static tokui_status check_continuation(const tokui_loo *loo, const tokui_log_lik *block,
                                       const tk_matrix *matrix, tokui_error *err)
{
    const tk_matrix *all = &loo->draws.matrix;
    if (matrix->n != all->n || matrix->chains != all->chains)
        return tk_fail(
            err, TOKUI_EINVAL,
            "this block has %zu chains and %zu observations, but the first had %zu and %zu",
            matrix->chains, matrix->n, all->chains, all->n);
    if (block->chain < loo->fed_chain || (block->chain > 0 && block->chains != 1))
        return tk_fail(err, TOKUI_EINVAL,
                       "chain %zu is out of turn; feed single chains in order, or all at once",
                       block->chain);
    if (block->r_eff)
        return tk_fail(err, TOKUI_EINVAL, "with blocks of draws, r_eff can only be one number");
    return TOKUI_OK;
}

/* Chains that advance together are kept interleaved, a draw of each in turn. */
tokui_status tk_loo_feed_draws(tokui_loo *loo, const tokui_log_lik *block, tokui_error *err)
{
    tk_given_draws *draws = &loo->draws;
    tk_matrix matrix;
    TK_TRY(tk_loo_matrix_of(block, &matrix, err));
    const bool is_first = draws->rows == 0;
    if (is_first) {
        draws->matrix = tk_matrix_of_rows(NULL, matrix.chains, 0, matrix.n);
        draws->has_chains = block->chains > 0;
        loo->fed_chain = 0;
        TK_TRY(take_labels(loo, block, err));
    }
    TK_TRY(check_continuation(loo, block, &matrix, err));
    if (is_first || block->chain > loo->fed_chain)
        TK_TRY(tk_draws_start_chain(draws, draws->rows, err));
    loo->fed_chain = block->chain;
    for (size_t draw = 0; draw < matrix.draws; draw++) {
        double *rows = NULL;
        TK_TRY(tk_draws_add_rows(draws, matrix.chains, &rows, err));
        for (size_t chain = 0; chain < matrix.chains; chain++)
            tk_matrix_row(&matrix, chain, draw, rows + chain * matrix.n);
    }
    return TOKUI_OK;
}

tokui_status tk_loo_end_feeding(tokui_loo *loo, tokui_error *err)
{
    tk_given_draws *draws = &loo->draws;
    tk_matrix *all = &draws->matrix;
    if (loo->fed_labels.count > 0 && loo->fed_labels.count != all->n)
        return tk_fail(err, TOKUI_EINVAL, "only %zu of the %zu observations have labels",
                       loo->fed_labels.count, all->n);
    draws->labels.are_names |= loo->fed_grids == 0;
    TK_TRY(tk_label_writer_finish(&loo->fed_labels, &draws->labels, err));
    if (loo->feed == TK_FEED_DRAWS && all->chains == 1)
        return tk_draws_close_rows(draws, err);
    if (loo->feed == TK_FEED_DRAWS) {
        all->draws = draws->rows / all->chains;
        all->chain_stride = all->draw_stride;
        all->draw_stride *= (ptrdiff_t)all->chains;
    }
    return tk_spool_locate(&draws->spool, all, err);
}
