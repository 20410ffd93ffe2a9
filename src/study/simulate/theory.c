/* What the theory predicts (Watanabe 2009, 2010). Under the posterior at inverse temperature beta,
 *   E<t> = lambda / beta + nu,   E<sqrt(t) xi> = 2 nu,   E Fluc = 2 nu / beta,
 *   n G(alpha) = alpha <t> - alpha^2 Fluc / 2,   n T(alpha) = n G(alpha) - alpha <sqrt(t) xi>. */
#include "study/simulate/theory.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "model/formula/terms.h"

static bool has_term(const tk_side *side, const tk_side *other, const tk_design_term *term)
{
    for (const tk_design_term *own = side->terms; own < side->terms + side->term_count; own++) {
        size_t shared = 0;
        for (size_t pair = 0; own->order == term->order && pair < own->order * own->order; pair++)
            shared += strcmp(side->labels[own->variables[pair / own->order]],
                             other->labels[term->variables[pair % own->order]]) == 0;
        if (shared == term->order)
            return true;
    }
    return false;
}

/* Whether the candidate's formula holds the truth's. One with offsets or bars must be the same. */
static bool holds_formula(const tk_subject *candidate, const tk_subject *truth)
{
    const tk_side *own = candidate->columns.predictors, *true_one = truth->columns.predictors;
    const char *formula = candidate->spec->formula, *true_formula = truth->spec->formula;
    if (own->extra_count + true_one->extra_count > 0)
        return strcmp(formula, true_formula) == 0;
    bool holds = own->has_intercept >= true_one->has_intercept &&
                 (!candidate->family->write ||
                  strncasecmp(formula, true_formula, strcspn(formula, "~") + 1) == 0);
    for (size_t t = 0; t < true_one->term_count && holds; t++)
        holds = has_term(own, true_one, &true_one->terms[t]);
    return holds;
}

static bool keeps_form(const tk_subject *candidate, const tk_spec *truth)
{
    for (const tk_family_option *option = candidate->family->options; option->name; option++) {
        const tk_option *own = tk_spec_option(candidate->spec, option->name),
                        *other = tk_spec_option(truth, option->name);
        const bool differ =
            own && other ? own->number != other->number && strcmp(own->text, other->text) != 0
                         : own || (other && option->roles & TK_SETS_FORM);
        if (differ && option->roles & (TK_SETS_FORM | TK_FIXES_SPREAD))
            return false;
    }
    return true;
}

bool tk_nests_truth(const tk_trial_setup *setup, const tk_subject *subject, const tk_model *model)
{
    const tk_subject *truth = setup->subjects.items;
    const tk_nesting *own = &model->nesting, *true_one = &setup->truth.model->nesting;
    return model->type->theory.learning_coefficient && subject->family &&
           subject->family == truth->family && keeps_form(subject, truth->spec) &&
           holds_formula(subject, truth) && true_one->size <= own->size &&
           true_one->size >= own->least;
}

/* The sources are in order of precedence. */
tk_theory tk_theory_of(const tk_trial_setup *setup, const tk_subject *subject,
                       const tk_model *model, const tk_best *best, const tk_theory *by_algebra)
{
    const tokui_experiment *asked = &setup->experiment;
    const double half = (double)model->dim / 2;
    tk_theory theory = {.lambda = NAN, .nu = {NAN, NAN}};
    if (best->regularity.holds)
        theory = (tk_theory){half, 1, true, "regular at its best parameter", best->regularity.nu};
    if (tk_nests_truth(setup, subject, model)) {
        const tk_coefficient known =
            model->type->theory.learning_coefficient(model, setup->truth.model->nesting.size);
        const double lambda = tk_fraction_value(known.lambda);
        theory = (tk_theory){lambda, (size_t)known.multiplicity, known.exact, known.source,
                             known.exact && lambda == half ? (tk_mean){half, 0} : theory.nu};
    }
    if (best->containment != TK_MISSES_TRUTH && !isnan(by_algebra->lambda) &&
        (by_algebra->exact || !(theory.lambda <= by_algebra->lambda))) {
        const tk_mean nu = by_algebra->lambda == half ? theory.nu : by_algebra->nu;
        theory = *by_algebra;
        theory.nu = nu;
    }
    if (asked->lambda > 0)
        theory = (tk_theory){asked->lambda, asked->multiplicity ? asked->multiplicity : 1, true,
                             "given", theory.nu};
    return theory;
}

double tk_theory_free_energy(const tk_theory *theory, double n)
{
    const double extra = (double)theory->multiplicity - 1;
    return theory->lambda * log(n) - (extra > 0 ? extra * log(log(n)) : 0);
}

static double nu_of(const tk_row *row)
{
    return isnan(row->theory.nu.value) ? row->of[TK_NU].value : row->theory.nu.value;
}

double tk_theory_g_cumulant(const tokui_simulation *self, const tk_row *row, double alpha)
{
    const double weight = 1 - alpha / self->beta;
    return alpha * (row->theory.lambda / self->beta + (weight == 0 ? 0 : weight * nu_of(row)));
}

double tk_theory_t_cumulant(const tokui_simulation *self, const tk_row *row, double alpha)
{
    return tk_theory_g_cumulant(self, row, alpha) - 2 * alpha * nu_of(row);
}
