/* At inverse temperature beta, leaving out a row divides the posterior by p^beta, so
 *   C = T(1 - beta) - T(-beta)   (Watanabe 2010).
 * At beta = 1 the usual criteria serve, and a thinning of the draws is enough for T(alpha). */
#include "study/simulate/training.h"

#include "base/special.h"
#include "simd/elementwise.h"

enum { THINNED_DRAWS = 200 };

/* The sum over the block's rows of log E_w[p^alpha]. */
static double sum_of_log_means(const tk_likelihoods *block, double alpha)
{
    const tk_elementwise_kernels *kernels = tk_elementwise_kernels_for(tk_isa_best());
    double top[TK_BLOCK_ROWS] = {0}, row[TK_BLOCK_ROWS], sums[TK_BLOCK_ROWS] = {0}, total = 0;
    for (size_t s = 0; s < block->draws; s++)
        for (size_t i = 0; i < block->count; i++) {
            const double x = alpha * block->values[s * TK_BLOCK_ROWS + i];
            top[i] = s == 0 || x > top[i] ? x : top[i];
        }
    for (size_t s = 0; s < block->draws; s++) {
        for (size_t i = 0; i < block->count; i++)
            row[i] = alpha * block->values[s * TK_BLOCK_ROWS + i] - top[i];
        kernels->exp(row, block->count, row);
        for (size_t i = 0; i < block->count; i++)
            sums[i] += row[i];
    }
    for (size_t i = 0; i < block->count; i++)
        total += top[i] + log(sums[i] / (double)block->draws);
    return total;
}

static void add_criteria(const tk_likelihoods *block, const double *variances, double beta,
                         double n, tk_training *found)
{
    found->loss -= sum_of_log_means(block, 1) / n;
    found->cv_loss += (sum_of_log_means(block, -beta) - sum_of_log_means(block, 1 - beta)) / n;
    for (size_t i = 0; i < block->count; i++)
        found->variance += variances[i] / n;
}

static tokui_status sum_over_blocks(const tk_draws *draws, tk_pool *pool,
                                    const tk_baseline *baseline, tk_arena *arena,
                                    tk_training *found, tokui_error *err)
{
    const tk_model *model = draws->model;
    const size_t all = tk_draws_count(draws);
    const size_t stride = draws->beta == 1 ? tk_max_size(1, all / THINNED_DRAWS) : 1;
    tk_likelihoods block = {.draws = all / stride,
                            .values = TK_NEW(arena, double, all / stride * TK_BLOCK_ROWS)};
    void *work = model->type->work_new(model, arena);
    if (arena->failed)
        return tk_no_memory(err);
    for (; block.first < model->n; block.first += TK_BLOCK_ROWS) {
        double means[TK_BLOCK_ROWS], variances[TK_BLOCK_ROWS];
        block.count = tk_min_size(TK_BLOCK_ROWS, model->n - block.first);
        TK_TRY(tk_pool_poll(pool, err));
        TK_TRY(tk_likelihoods_fetch(&block, model, work, draws, stride, err));
        tk_likelihoods_moments(&block, means, variances);
        tk_add_cumulants(&block, baseline, means, found->cumulants);
        if (draws->beta != 1)
            add_criteria(&block, variances, draws->beta, (double)model->n, found);
    }
    for (size_t a = 0; a < TK_ALPHAS; a++)
        found->cumulants[a] /= (double)model->n;
    return TOKUI_OK;
}

tokui_status tk_training_of(const tk_draws *draws, tk_pool *pool, const tk_baseline *baseline,
                            tk_training *found, tokui_error *err)
{
    tk_arena arena = {0};
    *found = (tk_training){0};
    const tokui_status status = sum_over_blocks(draws, pool, baseline, &arena, found, err);
    tk_arena_free(&arena);
    return status;
}
