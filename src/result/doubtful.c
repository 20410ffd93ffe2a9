#include "result/doubtful.h"

#include <string.h>

#define OF(name) (1ULL << TK_##name)

#define WAIC (OF(WAIC_LOSS) | OF(ELPD_WAIC) | OF(P_WAIC))
#define LEAVE_ONE_OUT (OF(CV_LOSS) | OF(ELPD_LOO) | OF(P_LOO) | OF(ELPD_IS) | OF(ELPD_TIS))
#define HELD_OUT (OF(ELPD_KFOLD) | OF(ELPD_GROUP) | OF(ELPD_FUTURE))
#define PREDICTION                                                                                 \
    (WAIC | LEAVE_ONE_OUT | HELD_OUT | OF(TRAINING_LOSS) | OF(TEST_LOSS) | OF(LPPD) |              \
     OF(FUNCTIONAL_VARIANCE) | OF(NU_HAT))
#define EVIDENCE (OF(FREE_ENERGY) | OF(NARROWER_ENERGY) | OF(WIDER_ENERGY))
#define TEMPERED (OF(WBIC) | OF(LAMBDA_HAT))
#define PENALISED (OF(AIC) | OF(BIC) | OF(SBIC))
#define SAMPLED (PREDICTION | EVIDENCE | TEMPERED | OF(LOCAL_LAMBDA))

_Static_assert(TK_QUANTITY_COUNT <= 64, "a set of quantities is one word");

/* A warning that is not here is about the model or the data, and leaves the numbers right. */
static const struct {
    const char *code;
    unsigned long long quantities;
} AFFECTED[] = {{"poor_mixing", SAMPLED},
                {"not_mixed", SAMPLED},
                {"no_round_trips", SAMPLED},
                {"divergences", SAMPLED},
                {"funnel", SAMPLED},
                {"missed_mode", SAMPLED},
                {"several_modes", SAMPLED},
                {"uneven_weights", SAMPLED},
                {"flat_likelihood", SAMPLED},
                {"rough_likelihood", SAMPLED},
                {"unfinished", SAMPLED},
                {"approximate_draws", SAMPLED},
                {"identical_draws", SAMPLED},
                {"summed_log_lik", PREDICTION},
                {"different_data", PREDICTION | EVIDENCE | TEMPERED},
                {"unnormalised", PREDICTION | EVIDENCE | TEMPERED | PENALISED},
                {"precision_not_reached", EVIDENCE},
                {"draws_mismatch", SAMPLED},
                {"sparse_ladder", EVIDENCE},
                {"heavy_ties", EVIDENCE | PENALISED},
                {"collinear_responses", EVIDENCE | PENALISED},
                {"wbic_not_mixed", TEMPERED},
                {"not_wbic_beta", TEMPERED},
                {"beta_too_far", TEMPERED},
                {"effects_counted", TEMPERED | PENALISED},
                {"collinear_predictors", PENALISED},
                {"local_maximum", PENALISED | OF(MAX_LOG_LIK)},
                {"high_pareto_k", LEAVE_ONE_OUT | WAIC},
                {"no_pareto_fit", LEAVE_ONE_OUT | WAIC},
                {"uncovered_support", LEAVE_ONE_OUT | WAIC},
                {"uncovered_mode", LEAVE_ONE_OUT | WAIC},
                {"few_rows", LEAVE_ONE_OUT | WAIC},
                {"low_r_eff", LEAVE_ONE_OUT},
                {"high_p_waic", WAIC},
                {"refitted", WAIC},
                {"moment_matched", WAIC},
                {"rare_prediction", HELD_OUT},
                {"step_size", OF(LOCAL_LAMBDA)},
                {"not_equilibrated", OF(LOCAL_LAMBDA)},
                {"no_plateau", OF(LOCAL_LAMBDA)},
                {"not_an_optimum", OF(LOCAL_LAMBDA)}};

static tk_quantity source_of(const tk_model_result *model, tk_quantity quantity)
{
    if (quantity == TK_PROBABILITY)
        return TK_FREE_ENERGY;
    if (quantity == TK_ELPD_DIFF ||
        (quantity >= TK_STACKING_WEIGHT && quantity <= TK_PSEUDO_BMA_PLUS_WEIGHT))
        return tk_ranking_elpd(model);
    return quantity;
}

bool tk_is_doubtful(const tk_model_result *model, tk_quantity quantity)
{
    if (isnan(tk_result_value(model, quantity)))
        return false;
    const tk_quantity source = source_of(model, quantity);
    /* A closed form does not depend on how well the draws beside it went. */
    for (size_t w = 0; w < model->warnings.count; w++)
        for (size_t d = 0; d < sizeof AFFECTED / sizeof *AFFECTED; d++)
            if (AFFECTED[d].quantities >> source & 1 &&
                !(model->is_exact && AFFECTED[d].quantities == SAMPLED) &&
                strcmp(AFFECTED[d].code, model->warnings.items[w].code) == 0)
                return true;
    return false;
}
