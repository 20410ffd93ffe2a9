/* One model contains another if a generic truth of the smaller has a zero of K in the larger. The
 * least pair over those zeros is what sBIC needs, and an upper bound serves where it is not exact
 * (Drton and Plummer 2017). That is a global question for each of the count^2 / 2 pairs, the
 * smallest first. At a model's own generic truth the local pair serves. */
#include "study/sbic/nested_files.h"

#include <string.h>

#include "ideal/coefficient.h"
#include "model/language/model.h"
#include "study/setup/effort.h"

enum { MAX_FILES = 16, MAX_DIM = 40, TOTAL_WORK = 3 * TK_WORK_PER_SECOND };

typedef enum relation { CONTAINS, LACKS, NOT_COVERED, UNDECIDED } relation;

typedef struct search {
    const tk_candidate *candidates;
    tk_model *const *models;
    tk_pool *pool;
    tk_arena *arena;
    tk_nested_files *found;
    int64_t *work;
    double **truths; /* each member's outputs at a generic point */
} search;

/* The upper bound of a threshold, which must be finite. False if it is too long a fraction. */
static bool coefficient_of(const tk_threshold *threshold, tk_coefficient *coefficient)
{
    const bool is_exact = threshold->value.multiplicity > 0;
    *coefficient = (tk_coefficient){.multiplicity = threshold->upper_multiplicity,
                                    .exact = is_exact,
                                    .source = "resolution of singularities"};
    return tk_fraction_recover(threshold->value.upper_value, &coefficient->lambda);
}

/* Unconstrained coordinates near 0 are well inside any prior's support. */
static double *generic_outputs(const tk_model *model, tk_arena *arena)
{
    tk_random random = tk_random_seed(0);
    double *w = TK_NEW(arena, double, model->dim),
           *outputs = TK_NEW(arena, double, model->output_count);
    void *work = model->type->work_new(model, arena);
    if (!w || !outputs || !work)
        return NULL;
    for (size_t i = 0; i < model->dim; i++)
        w[i] = (tk_random_bits(&random) % 2 ? 1 : -1) * (0.1 + 0.9 * tk_random_uniform(&random));
    model->type->outputs(model, work, w, outputs);
    return outputs;
}

static bool are_of_one_file(const search *self, size_t i, size_t j)
{
    const size_t *members = self->found->members;
    return strcmp(self->candidates[members[i]].spec->head,
                  self->candidates[members[j]].spec->head) == 0;
}

static tokui_status relate(const search *self, size_t i, size_t j, relation *found,
                           tokui_error *why)
{
    const size_t *members = self->found->members;
    const tk_model_question question = {.model = tk_language_model_graph(self->models[members[i]]),
                                        .truth = tk_language_model_graph(self->models[members[j]]),
                                        .outputs = self->truths[j],
                                        .is_generic = true,
                                        .is_global = i != j,
                                        .wanted = TK_FOR_UPPER,
                                        .effort = tk_counted_effort(self->work, self->pool)};
    tk_arena scratch = {0};
    tk_model_answer answer;
    const bool may_run = *self->work > 0 && tk_pool_poll(self->pool, NULL) == TOKUI_OK;
    const tokui_status status =
        may_run ? tk_find_model_coefficient(&question, &scratch, &answer, why) : TOKUI_ECANCELLED;
    tk_coefficient *own = &self->found->coefficients[i * self->found->count + j];
    if (status != TOKUI_OK)
        *found = status == TOKUI_ECANCELLED ? UNDECIDED : NOT_COVERED;
    else if (!answer.threshold.value.lower)
        *found = LACKS;
    else
        *found = answer.threshold.value.upper && coefficient_of(&answer.threshold, own) ? CONTAINS
                                                                                        : UNDECIDED;
    tk_arena_free(&scratch);
    return status == TOKUI_ENOMEM ? status : TOKUI_OK;
}

/* Fills in row i but for its diagonal. Different files that the algebra cannot compare at all, as
 * with different families, are taken not to be nested. */
static tokui_status relate_to_smaller(const search *self, size_t i, tokui_error *err)
{
    tk_nested_files *found = self->found;
    const tk_model *own = self->models[found->members[i]];
    for (size_t j = 0; j < i; j++) {
        const bool is_same_file = are_of_one_file(self, i, j);
        relation outcome = LACKS;
        tokui_error why = {0};
        if (self->models[found->members[j]]->dim == own->dim)
            continue;
        if (is_same_file && !found->reasons[i])
            found->reasons[i] = found->reasons[j];
        const tokui_status status =
            found->reasons[i] ? TOKUI_OK : relate(self, i, j, &outcome, &why);
        if (status != TOKUI_OK)
            return tk_fail(err, status, "%s", why.message);
        if (outcome == CONTAINS || (is_same_file && (outcome != LACKS || found->reasons[i])))
            found->is_related[i] = found->is_related[j] = true;
        if (outcome == NOT_COVERED && is_same_file)
            found->reasons[i] = tk_arena_strdup(self->arena, why.message);
        if (outcome == UNDECIDED)
            found->reasons[i] =
                "exact algebra did not bound its learning coefficients in the few seconds that it "
                "has here; a built-in family, where there is one, has them from the catalogue";
    }
    return TOKUI_OK;
}

/* The maximum of a model with group effects is that of its marginal likelihood, which the algebra
 * does not see. */
static void list_members(const search *self, size_t count)
{
    tk_nested_files *found = self->found;
    for (size_t m = 0; m < count && found->count < MAX_FILES; m++) {
        const tk_model *model = self->models[m];
        if (!self->candidates[m].spec->is_file || !tk_language_model_graph(model) ||
            model->dim > MAX_DIM || tk_language_model_effects(model))
            continue;
        size_t place = found->count++;
        for (; place > 0 && self->models[found->members[place - 1]]->dim > model->dim; place--)
            found->members[place] = found->members[place - 1];
        found->members[place] = m;
    }
}

tokui_status tk_find_nested_files(const tk_candidate *candidates, tk_model *const *models,
                                  size_t count, tk_pool *pool, tk_arena *arena,
                                  tk_nested_files *found, tokui_error *err)
{
    *found = (tk_nested_files){.members = TK_NEW(arena, size_t, MAX_FILES),
                               .coefficients =
                                   TK_NEW(arena, tk_coefficient, (size_t)MAX_FILES * MAX_FILES),
                               .is_related = TK_NEW(arena, bool, MAX_FILES),
                               .reasons = TK_NEW(arena, const char *, MAX_FILES)};
    int64_t work = TOTAL_WORK;
    const search self = {
        candidates, models, pool, arena, found, &work, TK_NEW(arena, double *, MAX_FILES)};
    if (!arena->failed)
        list_members(&self, count);
    for (size_t i = 0; found->count > 1 && i < found->count && !arena->failed; i++)
        if ((self.truths[i] = generic_outputs(models[found->members[i]], arena)))
            TK_TRY(relate_to_smaller(&self, i, err));
    for (size_t i = 0; i < found->count && !arena->failed; i++) {
        tk_coefficient *own = &found->coefficients[i * found->count + i];
        relation outcome = UNDECIDED;
        tokui_error why = {0};
        work = TOTAL_WORK / MAX_FILES;
        const bool is_needed = found->is_related[i] && !found->reasons[i];
        const tokui_status status = is_needed ? relate(&self, i, i, &outcome, &why) : TOKUI_OK;
        if (status != TOKUI_OK)
            return tk_fail(err, status, "%s", why.message);
        if (outcome != CONTAINS) {
            *own = tk_known_regular(models[found->members[i]]->dim);
            own->exact = false;
        }
    }
    return arena->failed ? tk_no_memory(err) : TOKUI_OK;
}
