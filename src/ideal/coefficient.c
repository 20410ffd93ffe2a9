/* A global pair is bounded from below by the search over all zeros. Its upper bound is that
 * search's too, where every zero is a point of the model at which the generators are complete.
 * Otherwise it is the local pair at the search's point, or at the given one. */
#include "ideal/coefficient.h"

#include <string.h>

#include "base/text.h"
#include "ideal/algebra.h"
#include "ideal/parameters.h"
#include "ideal/problem.h"

/* Outputs that were solved for are about this close to what was asked. */
static const double SOLVED_TOLERANCE = 1e-7;

typedef struct inquiry {
    const tk_model_question *question;
    tk_terms terms;
    tk_elements elements, true_elements;
    const tk_term *values; /* of the truth's elements */
} inquiry;

/* A local ideal has its truth at `values` in the model itself. */
static tokui_status build_ideal(inquiry *self, bool is_global, const tk_term *values,
                                tk_ideal *ideal)
{
    tk_terms *terms = &self->terms;
    const tk_elements *own = &self->elements, *other = is_global ? &self->true_elements : own;
    tk_model_inputs inputs = {0};
    tk_translator model, truth;
    *ideal = (tk_ideal){terms, is_global, .parameters = TK_NEW(terms->arena, tk_term, own->count),
                        .parameter_count = own->count};
    if (!tk_translator_start(&model, terms, own->model, &inputs) ||
        !tk_translator_start(&truth, terms, other->model, &inputs))
        return tk_terms_status(terms);
    for (size_t v = 0; v < own->count; v++)
        for (size_t i = 0; i < inputs.count; i++)
            if (strcmp(own->items[v].name, inputs.items[i].name) == 0)
                tk_terms_refuse(terms, "'%s' is both a parameter and a column; rename one",
                                inputs.items[i].name);
    const tk_comparison comparison = {ideal, &model, &truth};
    tk_bind_elements(&truth, other, values, 0, other->count);
    if (is_global)
        tk_global_prior(&comparison, own, own->model == other->model ? values : NULL);
    else
        tk_local_prior(&comparison, own, values);
    tk_compare_responses(&comparison);
    return tk_terms_status(terms);
}

static tk_effort effort_of(const inquiry *self, double share)
{
    tk_effort effort = self->question->effort;
    effort.seconds *= share;
    return effort;
}

static tokui_status solve_locally(inquiry *self, const tk_term *values, unsigned wanted,
                                  double share, tk_ideal_value *value)
{
    tk_ideal ideal;
    TK_TRY(build_ideal(self, false, values, &ideal));
    return tk_solve_ideal(&ideal, wanted, false, effort_of(self, share), value);
}

/* Lowers the upper bound to the local pair at a point, unless that is none of the model's. */
static tokui_status try_point(inquiry *self, tk_term *point, tk_ideal_value *value)
{
    static const double SHARE = 0.25;
    tk_ideal_value local = {0};
    const tokui_status status = solve_locally(self, point, TK_FOR_UPPER, SHARE, &local);
    if (status != TOKUI_OK) {
        self->terms.status = status == TOKUI_EINVAL ? TOKUI_OK : status;
        return self->terms.status;
    }
    if (tk_compare_upper(&local.threshold, &value->threshold) < (value->point ? 0 : 1)) {
        tk_take_upper(self->terms.arena, &value->threshold, &local.threshold);
        value->point = point;
    }
    return TOKUI_OK;
}

static tokui_status solve_globally(inquiry *self, tk_ideal_value *value, tk_model_answer *answer)
{
    const tk_model_question *question = self->question;
    const bool has_point = question->truth == question->model;
    tk_ideal ideal;
    if (has_point)
        TK_TRY(build_ideal(self, false, self->values, &ideal));
    TK_TRY(build_ideal(self, true, self->values, &ideal));
    answer->heavy_tailed = tk_find_heavy_tail(&ideal, &self->elements);
    TK_TRY(tk_solve_ideal(&ideal, question->wanted, question->is_generic, question->effort, value));
    tk_threshold *found = &value->threshold;
    tk_term *candidate = found->value.upper ? NULL : value->point;
    if (candidate) {
        value->point = NULL;
        TK_TRY(try_point(self, candidate, value));
    }
    if (has_point && (found->value.multiplicity == 0 || !value->point))
        TK_TRY(try_point(
            self,
            tk_arena_copy(self->terms.arena, self->values, self->elements.count, sizeof(tk_term)),
            value));
    if (2 * found->value.lower_value >= (double)question->model->dim)
        answer->heavy_tailed = NULL;
    return TOKUI_OK;
}

static void write_point(inquiry *self, const tk_term *point, tk_arena *arena,
                        tk_model_answer *answer)
{
    const tk_elements *elements = &self->elements;
    for (size_t o = 0; o < elements->model->output_count; o++)
        for (size_t v = 0; v < elements->count; v++) {
            if (elements->items[v].output != o)
                continue;
            const tk_term_node *node = &self->terms.nodes[point[v]];
            const bool is_exact = tk_term_is_fraction(&self->terms, point[v]);
            const char *text =
                !is_exact ? tk_arena_printf(arena, "%.12g",
                                            node->value.span.low / 2 + node->value.span.high / 2)
                          : tk_fraction_text(arena, node->fraction);
            answer->is_point_rounded |= !is_exact;
            (void)TK_PUSH(arena, answer->point, answer->point_count,
                          (tk_named_value){elements->items[v].name, text});
        }
}

static const char *join_notes(tk_arena *arena, const tk_ideal_value *value)
{
    tk_text text = {0};
    for (size_t i = 0; i < value->note_count; i++)
        tk_text_printf(&text, "%s%s", i ? " " : "", value->notes[i]);
    if (value->threshold.series)
        tk_text_printf(&text, "%s%s", text.length ? " " : "", value->threshold.series);
    return tk_text_keep(&text, arena);
}

/* The generators before any case or series, so that sampling checks those steps. */
static tokui_status pose_point(inquiry *self, const tk_term *point, tk_problem *problem)
{
    tk_ideal ideal;
    unsigned serves = TK_FOR_UPPER;
    TK_TRY(build_ideal(self, false, point, &ideal));
    for (size_t i = 0; i < ideal.count; i++)
        serves = ideal.generators[i].serves == TK_FOR_LOWER ? TK_FOR_LOWER : serves;
    return tk_pose_ideal(&ideal, serves, problem, NULL);
}

tokui_status tk_find_model_coefficient(const tk_model_question *question, tk_arena *arena,
                                       tk_model_answer *answer, tokui_error *err)
{
    inquiry self = {.question = question};
    tk_terms *terms = &self.terms;
    tk_ideal_value value = {0};
    *answer = (tk_model_answer){0};
    if (!tk_terms_start(terms, question->model->name, arena, err))
        return tk_no_memory(err);
    self.elements = tk_list_elements(terms, question->model);
    self.true_elements = tk_list_elements(terms, question->truth);
    self.values = question->outputs
                      ? tk_values_of_outputs(terms, &self.true_elements, question->outputs,
                                             question->is_generic ? 0 : SOLVED_TOLERANCE)
                      : tk_values_of_text(terms, &self.true_elements, question->at);
    TK_TRY(tk_terms_status(terms));
    TK_TRY(question->is_global ? solve_globally(&self, &value, answer)
                               : solve_locally(&self, self.values, question->wanted, 1, &value));
    const tk_bounds *bounds = &value.threshold.value;
    if (value.threshold.is_flat)
        tk_terms_refuse(terms,
                        "K is zero throughout: no parameter changes the model near the point");
    if (bounds->lower_value > bounds->upper_value ||
        (tk_bounds_meet(bounds) &&
         value.threshold.lower_multiplicity < value.threshold.upper_multiplicity))
        return tk_fail(err, TOKUI_ENUMERIC,
                       "the bounds contradict each other; please report this problem");
    answer->threshold = value.threshold;
    answer->threshold.series = join_notes(arena, &value);
    answer->threshold.point = NULL;
    answer->kinks = value.kinks;
    if (bounds->multiplicity == 0)
        answer->threshold.divisors = NULL;
    if (value.point && bounds->upper)
        write_point(&self, value.point, arena, answer);
    if (question->poses_point)
        TK_TRY(pose_point(&self, answer->point ? value.point : self.values, &answer->near_point));
    return tk_terms_status(terms);
}
