/* tokui_llc: checks the arguments, and measures each checkpoint. */
#include <math.h>
#include <string.h>

#include "base/options.h"
#include "study/llc/chains.h"
#include "study/setup/settings.h"

enum { USUAL_CHAINS = 2, USUAL_BUDGET = 20000, MIN_STEPS = 100, MAX_CHECKPOINTS = 10000 };

static const double USUAL_PRECISION = 0.02;

typedef struct request {
    tk_arena arena;
    tokui_network network;
    tokui_llc_options options;
    tk_pool *pool;
    tk_dynamics dynamics;
} request;

static tokui_status read_network(tokui_network *network, const tokui_network *given,
                                 tokui_error *err)
{
    TK_TRY(tk_options_copy(network, sizeof *network, given, err));
    if (!network->loss || !network->weights || !network->gradient || network->dim == 0)
        return tk_fail(err, TOKUI_EINVAL, "a network needs dim, weights, gradient and loss");
    if (network->n < 3 || network->n > TK_MAX_ROWS)
        return tk_fail(err, TOKUI_EINVAL, "the data have %zu rows; they need from 3 to %d",
                       network->n, TK_MAX_ROWS);
    if (network->checkpoints > 0 && !network->load)
        return tk_fail(err, TOKUI_EINVAL, "checkpoints need the function load");
    return tk_check_count("the number of checkpoints", network->checkpoints, 1, MAX_CHECKPOINTS,
                          err);
}

static tokui_status read_options(tokui_llc_options *own, const tokui_llc_options *given,
                                 tokui_error *err)
{
    static const char *const SAMPLERS[] = {"auto", "kinetic", "sgld", NULL};
    size_t sampler = 0;
    TK_TRY(tk_options_copy(own, sizeof *own, given, err));
    own->seed = given ? own->seed : 1;
    TK_TRY(tk_choose_word("sampler", own->sampler, SAMPLERS, &sampler, err));
    own->sampler = sampler > 0 ? SAMPLERS[sampler] : own->step > 0 ? "sgld" : "kinetic";
    const double numbers[] = {own->beta, own->localization, own->step, own->precision};
    const char *const names[] = {"beta", "localization", "step", "precision"};
    for (size_t k = 0; k < sizeof numbers / sizeof *numbers; k++)
        if (!(numbers[k] >= 0 && isfinite(numbers[k])))
            return tk_fail(err, TOKUI_EINVAL, "%s is %g; it must be above 0", names[k], numbers[k]);
    TK_TRY(tk_check_count("chains", own->chains, 1, TK_MAX_CHAINS, err));
    TK_TRY(tk_check_count("warmup", own->warmup, 1, TK_MAX_ITERATIONS, err));
    TK_TRY(tk_check_count("iterations", own->iterations, MIN_STEPS, TK_MAX_ITERATIONS, err));
    TK_TRY(tk_check_count("budget", own->budget, MIN_STEPS, TK_MAX_ITERATIONS, err));
    own->chains = own->chains ? own->chains : USUAL_CHAINS;
    own->budget = own->budget ? own->budget : USUAL_BUDGET;
    own->precision = own->precision > 0 ? own->precision : USUAL_PRECISION;
    return TOKUI_OK;
}

static tokui_status measure_checkpoint(request *self, size_t index, tokui_llc_result *result,
                                       tokui_error *err)
{
    const tokui_network *network = &self->network;
    const tk_random root = tk_random_seed(result->seed);
    tk_dynamics *dynamics = &self->dynamics;
    tk_local *local = &result->checkpoints[index];
    if (result->is_series) {
        local->label = network->labels && network->labels[index]
                           ? tk_arena_strdup(&result->arena, network->labels[index])
                           : tk_arena_printf(&result->arena, "%zu", index);
        if (network->load(network->user, index) != 0)
            return tk_fail(err, TOKUI_ENUMERIC, "checkpoint %zu could not be loaded", index);
    }
    dynamics->random = tk_random_child(&root, index);
    const tokui_status status = tk_loss_centre(&dynamics->loss, &dynamics->random, err);
    if (status != TOKUI_OK && local->label)
        tk_error_prefix(err, "checkpoint %s", local->label);
    TK_TRY(status);
    /* Earlier checkpoints are further from an optimum, which a high beta would not forgive. */
    const double max_beta = result->count > 1 ? 1 / log((double)network->n) : INFINITY;
    return tk_llc_measure(dynamics, &self->options, max_beta, result, local, err);
}

/* The last checkpoint goes first, and sets beta and the localization for all. */
static tokui_status measure_all(request *self, tokui_llc_result *result, tokui_error *err)
{
    tk_pool part;
    tk_dynamics_start(&self->dynamics, &self->network, &part, &self->arena);
    result->checkpoints = TK_NEW(&result->arena, tk_local, result->count);
    if (self->arena.failed || result->arena.failed)
        return tk_no_memory(err);
    tokui_status status = TOKUI_OK;
    for (size_t k = 0; k < result->count && status == TOKUI_OK; k++) {
        const size_t index = (k + result->count - 1) % result->count;
        const tk_local_setting *used = &result->checkpoints[index].runs->setting;
        tk_pool_part(self->pool, 1 / (double)result->count, &part);
        status = measure_checkpoint(self, index, result, err);
        tk_pool_finish(&part);
        self->options.beta = used->beta;
        self->options.localization = used->localization;
        self->options.quick = true;
    }
    tk_loss_restore(&self->dynamics.loss);
    return status == TOKUI_OK && result->arena.failed ? tk_no_memory(err) : status;
}

static tokui_status run(request *self, tokui_llc_result **result, tokui_error *err)
{
    const tokui_network *network = &self->network;
    TK_TRY(tk_pool_new(1, self->options.progress, self->options.user, &self->pool, err));
    tokui_llc_result *found = tk_arena_owner(sizeof *found);
    if (!found)
        return tk_no_memory(err);
    found->seed = self->options.seed;
    found->n = network->n;
    found->dim = network->dim;
    found->is_series = network->checkpoints > 0;
    found->count = found->is_series ? network->checkpoints : 1;
    const tokui_status status = measure_all(self, found, err);
    if (status == TOKUI_OK)
        *result = found;
    else
        tokui_llc_free(found);
    return status;
}

tokui_status tokui_llc(const tokui_network *network, const tokui_llc_options *options,
                       tokui_llc_result **result, tokui_error *err)
{
    request self = {0};
    if (!result)
        return tk_fail(err, TOKUI_EINVAL, "the result needs a place to go");
    TK_TRY(read_network(&self.network, network, err));
    TK_TRY(read_options(&self.options, options, err));
    const tokui_status status = run(&self, result, err);
    tk_pool_free(self.pool);
    tk_arena_free(&self.arena);
    return status;
}

double tokui_llc_lambda(const tokui_llc_result *result, size_t checkpoint, double *mcse)
{
    const tk_estimate lambda = checkpoint < result->count
                                   ? result->checkpoints[checkpoint].lambda.estimate
                                   : (tk_estimate){NAN, NAN, NAN};
    if (mcse)
        *mcse = lambda.mcse;
    return lambda.value;
}

const char *tokui_llc_warning(const tokui_llc_result *result, size_t index, const char **code)
{
    if (index >= result->warnings.count)
        return NULL;
    if (code)
        *code = result->warnings.items[index].code;
    return result->warnings.items[index].message;
}

void tokui_llc_free(tokui_llc_result *result)
{
    if (result)
        tk_arena_free(&result->arena);
}
