/* The algebra takes the inputs to have a density, on both sides of any kink. Where they have fewer
 * values, K is no larger, and so its result is an upper bound. */
#include "study/simulate/algebra.h"

#include <string.h>

#include "ideal/coefficient.h"
#include "model/language/model.h"
#include "study/setup/effort.h"

enum { MAX_DIM = 200, WORK = 2 * TK_WORK_PER_SECOND };

static bool has_rich_inputs(const tk_inputs *inputs, tk_kinks kinks)
{
    bool is_rich = true;
    for (size_t i = 0; i < inputs->count; i++) {
        const tk_scalar_distribution *own = inputs->variables[i].distribution;
        if (inputs->variables[i].is_response)
            continue;
        if (!own || inputs->are_fixed || own->dist->is_discrete)
            return false;
        const double low = own->values[own->dist->low], high = own->values[own->dist->high];
        is_rich &= kinks == TK_KINKS_NONE || (kinks == TK_KINKS_AT_ZERO && low < 0 && high > 0) ||
                   (isinf(low) && isinf(high));
    }
    return is_rich;
}

tokui_status tk_theory_by_algebra(const tk_trial_setup *setup, const tk_subject *subject,
                                  const tk_model *model, tk_theory *theory, tokui_error *err)
{
    const tk_subject *truth = setup->subjects.items;
    const tokui_simulation *result = setup->result;
    int64_t work = WORK;
    *theory = (tk_theory){.lambda = NAN, .nu = {NAN, NAN}};
    if (subject->family || truth->family || model->dim == 0 || model->dim > MAX_DIM ||
        setup->experiment.lambda > 0)
        return TOKUI_OK;
    const tk_model_graph *true_graph = tk_language_model_graph(setup->truth.model);
    const bool is_truth = strcmp(subject->spec->name, truth->spec->name) == 0;
    const tk_model_question question = {.model =
                                            is_truth ? true_graph : tk_language_model_graph(model),
                                        .truth = true_graph,
                                        .outputs = result->parameters.values,
                                        .is_global = true,
                                        .wanted = TK_FOR_BOTH,
                                        .effort = tk_counted_effort(&work, setup->pool)};
    tk_arena scratch = {0};
    tk_model_answer answer;
    const tokui_status status = tk_find_model_coefficient(&question, &scratch, &answer, NULL);
    const tk_bounds *found = &answer.threshold.value;
    if (status == TOKUI_OK && found->upper && found->upper_value > 0) {
        theory->lambda = found->upper_value;
        theory->exact = found->multiplicity > 0 && !answer.heavy_tailed &&
                        has_rich_inputs(&setup->truth.inputs, answer.kinks);
        theory->multiplicity = theory->exact ? (size_t)found->multiplicity : 1;
        theory->source = "resolution of singularities";
    }
    tk_arena_free(&scratch);
    return status == TOKUI_ENOMEM ? tk_no_memory(err) : TOKUI_OK;
}
