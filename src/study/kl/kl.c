/* tokui_kl: two distributions of one number, or of a vector or matrix. */
#include <math.h>
#include <string.h>

#include "base/options.h"
#include "base/suggest.h"
#include "study/kl/joint.h"

const char *const tk_information_keys[TK_INFORMATIONS] = {"entropy", "cross_entropy", "kl"};

void tk_settle_informations(tk_information *of, const char *why_infinite)
{
    for (size_t t = 0; t < TK_INFORMATIONS; t++)
        if (isinf(of[t].value)) {
            of[t].error = 0;
            of[t].reason = why_infinite;
        }
    /* The difference of the two can be the more accurate, where one of them has a formula. */
    const double error = of[TK_ENTROPY].error + of[TK_CROSS_ENTROPY].error;
    if (error < of[TK_KL].error) {
        of[TK_KL].value = of[TK_CROSS_ENTROPY].value - of[TK_ENTROPY].value;
        of[TK_KL].error = error;
    }
    if (of[TK_KL].value < 0)
        of[TK_KL].value = 0;
}

static tokui_status find(tokui_kl_result *result, const char *q, const char *p, uint64_t seed,
                         tk_pool *pool, tk_arena *scratch, tokui_error *err)
{
    tk_joint of_q, of_p;
    TK_TRY(tk_joint_parse(&(tk_source){"Q", q}, scratch, &of_q, err));
    TK_TRY(tk_joint_parse(&(tk_source){"P", p}, scratch, &of_p, err));
    if (of_q.is_scalar && of_p.is_scalar)
        TK_TRY(tk_measure_scalars(of_q.parts[0], of_p.parts[0], seed, pool, &result->found, err));
    else
        TK_TRY(tk_measure_joints(&of_q, &of_p, seed, pool, &result->found, err));
    TK_TRY(tk_pool_poll(pool, err));
    result->q = tk_arena_strdup(&result->arena, q);
    result->p = tk_arena_strdup(&result->arena, p);
    return result->arena.failed ? tk_no_memory(err) : TOKUI_OK;
}

tokui_status tokui_kl(const char *q, const char *p, const tokui_kl_options *given,
                      tokui_kl_result **result, tokui_error *err)
{
    if (!q || !p || !result)
        return tk_fail(err, TOKUI_EINVAL,
                       "two distributions and a place for the result are needed");
    tokui_kl_options options = TOKUI_KL_OPTIONS_INIT;
    if (given)
        TK_TRY(tk_options_copy(&options, sizeof options, given, err));
    tokui_kl_result *self = tk_arena_owner(sizeof *self);
    if (!self)
        return tk_no_memory(err);
    tk_arena scratch = {0};
    tk_pool *pool = NULL;
    tokui_status status = tk_pool_new(1, options.progress, options.user, &pool, err);
    if (status == TOKUI_OK)
        status = find(self, q, p, options.seed, pool, &scratch, err);
    tk_pool_free(pool);
    tk_arena_free(&scratch);
    if (status == TOKUI_OK)
        *result = self;
    else
        tokui_kl_free(self);
    return status;
}

tokui_status tokui_kl_number(const tokui_kl_result *result, const char *key, double *value,
                             double *error, tokui_error *err)
{
    tk_suggest suggest = {.typed = key};
    for (size_t t = 0; t < TK_INFORMATIONS; t++) {
        tk_suggest_offer(&suggest, tk_information_keys[t]);
        if (strcmp(key, tk_information_keys[t]) != 0)
            continue;
        if (value)
            *value = result->found.of[t].value;
        if (error)
            *error = result->found.of[t].error;
        return TOKUI_OK;
    }
    return tk_fail(err, TOKUI_EINVAL, "there is no number '%s'%s", key, tk_suggest_hint(&suggest));
}

const char *tokui_kl_warning(const tokui_kl_result *result, size_t index, const char **code)
{
    if (index > 0 || !result->found.warning.message)
        return NULL;
    if (code)
        *code = result->found.warning.code;
    return result->found.warning.message;
}

void tokui_kl_free(tokui_kl_result *result)
{
    if (result)
        tk_arena_free(&result->arena);
}
