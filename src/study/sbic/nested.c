/* For each chain of nested models this gathers the maximum log-likelihoods, and the pair
 * (lambda, m) of each model when each smaller one is true. From those, theory/sbic.c solves the
 * equations of the singular BIC (Drton and Plummer 2017). O(models^2). */
#include "study/sbic/nested.h"

#include <math.h>
#include <string.h>

#include "theory/sbic.h"

typedef struct chain {
    size_t count;
    size_t *members; /* ascending in size */
    double *max_log_lik, *sbic;
    tk_coefficient *coefficients;
} chain;

static bool contains(const chain *found, size_t i, size_t j)
{
    return found->coefficients[i * found->count + j].multiplicity > 0;
}

static bool differ_in_size_alone(const tk_study *study, size_t a, size_t b)
{
    const tk_candidate *first = &study->candidates.items[a], *second = &study->candidates.items[b];
    if (first->family != second->family || first->columns.count != second->columns.count ||
        first->spec->option_count != second->spec->option_count ||
        memcmp(first->columns.index, second->columns.index,
               first->columns.count * sizeof(size_t)) != 0)
        return false;
    for (size_t o = 0; o < first->spec->option_count; o++) {
        const tk_option *own = &first->spec->options[o],
                        *other = tk_spec_option(second->spec, own->name);
        if (!other || (strcmp(own->text, other->text) != 0 && own->number != other->number &&
                       strcmp(own->name, study->models[a]->nesting.option) != 0))
            return false;
    }
    return true;
}

/* Each size once, among the candidates not yet `taken`. */
static void gather(const tk_study *study, size_t first, bool *taken, chain *found)
{
    found->count = 0;
    for (size_t m = first; m < study->count; m++) {
        if (taken[m] || !differ_in_size_alone(study, first, m))
            continue;
        const size_t size = study->models[m]->nesting.size;
        size_t place = 0;
        while (place < found->count && study->models[found->members[place]]->nesting.size < size)
            place++;
        if (place < found->count && study->models[found->members[place]]->nesting.size == size)
            continue;
        memmove(found->members + place + 1, found->members + place,
                (found->count++ - place) * sizeof m);
        found->members[place] = m;
        taken[m] = true;
    }
}

static void check_maxima(const tk_study *study, chain *found)
{
    static const double TOLERANCE = 0.01;
    for (size_t i = 0; i < found->count; i++) {
        tk_model_result *result = &study->result->models[found->members[i]];
        const double own = found->max_log_lik[i] = tk_result_value(result, TK_MAX_LOG_LIK);
        double best = -INFINITY;
        for (size_t j = 0; j < i; j++)
            best = contains(found, i, j) ? fmax(best, found->max_log_lik[j]) : best;
        if (own < best - TOLERANCE)
            TK_WARN(
                result, "local_maximum",
                "its maximum log-likelihood, %.2f, is below that of a model it contains (%.2f), "
                "so the search found only a local maximum, and AIC, BIC and sBIC are too high. "
                "Go by the free energy, or try another --seed.",
                own, best);
    }
}

/* Its error is the largest of those of the maxima that it rests on. */
static void set_sbic(const tk_study *study, const chain *found, size_t i, const char *reason)
{
    tk_model_result *models = study->result->models, *result = &models[found->members[i]];
    double error = 0;
    for (size_t j = 0; j <= i; j++)
        if (contains(found, i, j))
            error = fmax(error, models[found->members[j]].entries[TK_MAX_LOG_LIK].estimate.mcse);
    if (!reason && !isnan(found->sbic[i]))
        tk_result_set(result, TK_SBIC, (tk_estimate){found->sbic[i], error, NAN});
    else
        tk_result_set_null(result, TK_SBIC,
                           reason ? reason
                                  : "it needs two rows, and a maximum likelihood for this model "
                                    "and every smaller one");
}

static void solve_sbic(const tk_study *study, chain *found)
{
    tk_sbic(found->count, found->max_log_lik, found->coefficients,
            tk_observed_rows(study->models[found->members[0]]), found->sbic);
}

static void assess_family(const tk_study *study, chain *found)
{
    const size_t count = found->count;
    const tk_singularities *theory = &study->models[found->members[0]]->type->theory;
    const bool is_known = theory->learning_coefficient != NULL && count > 1;
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j <= i; j++) {
            const tk_model *model = study->models[found->members[i]];
            const size_t truth = study->models[found->members[j]]->nesting.size;
            found->coefficients[i * count + j] = !is_known ? tk_known_regular(model->dim)
                                                 : theory->sbic_coefficient
                                                     ? theory->sbic_coefficient(model, truth)
                                                     : theory->learning_coefficient(model, truth);
        }
    check_maxima(study, found);
    solve_sbic(study, found);
    for (size_t i = 0; i < count && count > 1; i++)
        set_sbic(study, found, i,
                 is_known ? NULL : "no learning coefficients are known for this family");
}

static void assess_files(const tk_study *study, const tk_nested_files *files, chain found)
{
    found.count = files->count;
    found.members = files->members;
    found.coefficients = files->coefficients;
    check_maxima(study, &found);
    for (size_t i = 0; i < found.count; i++)
        found.max_log_lik[i] = files->reasons[i] ? NAN : found.max_log_lik[i];
    solve_sbic(study, &found);
    for (size_t i = 0; i < found.count; i++) {
        const char *reason = files->reasons[i];
        for (size_t j = 0; j < i && !reason; j++)
            reason = contains(&found, i, j) ? files->reasons[j] : NULL;
        if (files->is_related[i])
            set_sbic(study, &found, i, reason);
    }
}

tokui_status tk_assess_nested(tk_study *study, const tk_nested_files *files, tokui_error *err)
{
    const size_t count = study->candidates.count;
    bool *taken = TK_NEW(&study->arena, bool, count);
    chain found = {.members = TK_NEW(&study->arena, size_t, count),
                   .max_log_lik = TK_NEW(&study->arena, double, count),
                   .sbic = TK_NEW(&study->arena, double, count),
                   .coefficients = TK_NEW(&study->arena, tk_coefficient, count * count)};
    if (study->arena.failed)
        return tk_no_memory(err);
    for (size_t m = 0; m < count; m++) {
        if (taken[m] || !study->models[m]->nesting.option)
            continue;
        gather(study, m, taken, &found);
        assess_family(study, &found);
    }
    tk_nested_files own;
    if (!files)
        TK_TRY(tk_find_nested_files(study->candidates.items, study->models, count, study->pool,
                                    &study->arena, &own, err));
    if ((files ? files : &own)->count > 1)
        assess_files(study, files ? files : &own, found);
    return TOKUI_OK;
}
