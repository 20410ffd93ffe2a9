/* The generators of all the responses.
 *
 * By the chain rule, K is the sum over the responses of the divergence of each one's distribution,
 * given the inputs and the responses before it. So their generators are pooled. An input with few
 * values gives generators for each of them. Where the truth may not take them all, those bound K
 * only from above. */
#include <string.h>

#include "ideal/families.h"
#include "ideal/parameters.h"
#include "model/language/graph/draw.h"

enum { MAX_INPUT_COMBINATIONS = 4096 };

static void remove_family_link(tk_terms *terms, tk_member *member)
{
    static const struct {
        const char *name, *base;
        size_t argument;
        tk_formula_op link; /* tanh stands for inv_logit, and a variable for none */
    } LINKS[] = {{"bernoulli", "binomial", 1, TK_FORMULA_VARIABLE},
                 {"bernoulli_logit", "binomial", 1, TK_FORMULA_TANH},
                 {"bernoulli_probit", "binomial", 1, TK_FORMULA_PHI},
                 {"binomial_logit", "binomial", 1, TK_FORMULA_TANH},
                 {"poisson_log", "poisson", 0, TK_FORMULA_EXP},
                 {"neg_binomial_2_log", "neg_binomial_2", 0, TK_FORMULA_EXP}};
    for (size_t i = 0; i < sizeof LINKS / sizeof *LINKS; i++) {
        if (!tk_is_of_family(member, LINKS[i].name))
            continue;
        if (LINKS[i].argument == member->count) {
            member->arguments[member->count++] = member->arguments[0];
            member->arguments[0] = TK_TERM_ONE;
        }
        tk_term *linked = &member->arguments[LINKS[i].argument];
        if (LINKS[i].link != TK_FORMULA_VARIABLE)
            *linked = LINKS[i].link == TK_FORMULA_TANH
                          ? tk_term_inv_logit(terms, *linked)
                          : tk_term_call(terms, LINKS[i].link, *linked);
        member->family = tk_find_distribution(LINKS[i].base);
    }
}

/* The logit behind category k, if the distribution's probabilities are plainly a softmax; else
 * NULL. */
static const tk_ref *logit_of(const tk_graph *graph, const tk_dist *dist, size_t k)
{
    if (dist->distribution->form == TK_FORM_CATEGORICAL_LOGIT)
        return &dist->arguments[k];
    const tk_node *chance = &graph->nodes[dist->arguments[k]],
                  *gap = &graph->nodes[chance->operand[0]];
    const tk_node *first = &graph->nodes[graph->nodes[dist->arguments[0]].operand[0]];
    return chance->op == TK_OP_EXP && gap->op == TK_OP_SUBTRACT &&
                   gap->operand[1] == first->operand[1]
               ? &gap->operand[0]
               : NULL;
}

static void describe_categories(tk_translator *translator, const tk_dist *dist, tk_member *member)
{
    tk_terms *terms = translator->terms;
    const tk_graph *graph = &translator->model->graph;
    const size_t last = dist->count - 1;
    bool has_logits = true;
    for (size_t k = 0; k < dist->count && !dist->ordinal; k++)
        has_logits &= logit_of(graph, dist, k) != NULL;
    member->family = tk_find_distribution("categorical");
    member->is_ordinal = dist->ordinal != NULL;
    member->logits = has_logits ? TK_NEW(terms->arena, tk_term, dist->count) : NULL;
    for (size_t k = 0; member->logits && k < last; k++) {
        const tk_term own = tk_translate(translator, dist->ordinal ? dist->ordinal[k + 1]
                                                                   : *logit_of(graph, dist, k));
        member->logits[k] = tk_term_subtract(
            terms, own,
            tk_translate(translator,
                         dist->ordinal ? dist->ordinal[0] : *logit_of(graph, dist, last)));
    }
    if (dist->distribution->form != TK_FORM_CATEGORICAL_LOGIT)
        return;
    for (size_t k = 0; k < dist->count; k++)
        member->arguments[k] = tk_term_call(terms, TK_FORMULA_EXP, member->arguments[k]);
    const tk_term total = tk_term_total(terms, member->arguments, dist->count);
    for (size_t k = 0; k < dist->count; k++)
        member->arguments[k] = tk_term_divide(terms, member->arguments[k], total);
}

/* Appends the distribution, or the components of a mixture. */
static void describe(tk_translator *translator, const tk_dist *dist, tk_term weight,
                     tk_members *members)
{
    tk_terms *terms = translator->terms;
    const tk_form form = dist->distribution->form;
    if (form == TK_FORM_USER_DEFINED || (dist->components && dist->is_truncated))
        tk_terms_refuse(terms, "exact algebra cannot take %s; write its ideal for --ideal instead",
                        dist->components ? "a truncated mixture" : "a density of your own");
    for (size_t k = 0; dist->components && k < dist->count; k++)
        describe(translator, &dist->components[k],
                 tk_term_multiply(terms, weight, tk_translate(translator, dist->arguments[k])),
                 members);
    tk_member member = {dist->distribution, weight, dist->count,
                        TK_NEW(terms->arena, tk_term, dist->count + 1),
                        .ends = {TK_NO_TERM, TK_NO_TERM}};
    if (dist->components || tk_terms_status(terms) != TOKUI_OK)
        return;
    for (size_t k = 0; k < dist->count; k++)
        member.arguments[k] = tk_translate(translator, dist->arguments[k]);
    if (dist->low != dist->whole_low)
        member.ends[0] = tk_translate(translator, dist->low);
    if (dist->high != dist->whole_high)
        member.ends[1] = tk_translate(translator, dist->high);
    if (form == TK_FORM_CATEGORICAL || form == TK_FORM_CATEGORICAL_LOGIT)
        describe_categories(translator, dist, &member);
    else
        remove_family_link(terms, &member);
    (void)TK_PUSH(terms->arena, members->items, members->count, member);
}

typedef struct pairing {
    const tk_comparison *comparison;
    const tk_response *model, *truth;
    int combinations;
} pairing;

static bool needs_input(const pairing *self)
{
    return self->comparison->model->inputs->wanted > 0;
}

/* Whether the term has the response, or one before it in its vector. */
static bool has_own_vector(const tk_translator *translator, const tk_response *response,
                           tk_term term)
{
    const tk_term_list parts = tk_term_parts(translator->terms, &term, 1, TK_NO_TERM);
    bool found = false;
    for (const tk_response *other = response - response->element; other < response; other++)
        for (size_t i = 0; i < parts.count; i++)
            found |=
                parts.items[i] == translator->inputs->items[translator->places[other->input]].term;
    tk_arena_release(translator->terms->arena, parts.items);
    return found;
}

/* A normal vector is a regular family in its mean and its covariance matrix, or the factor. */
static void compare_normal_element(const pairing *self)
{
    const tk_comparison *c = self->comparison;
    tk_terms *terms = c->ideal->terms;
    const size_t last = self->model->element;
    if (!self->truth->covariances || self->truth->element != last ||
        self->truth->is_factor != self->model->is_factor) {
        tk_refuse_other_family(terms);
        return;
    }
    const tk_term pivot = tk_translate(c->truth, self->truth->dist.arguments[1]);
    for (size_t k = 0; k <= last + 1; k++) {
        const tk_term own =
            tk_translate(c->model, k > last ? self->model->mean : self->model->covariances[k]);
        const tk_term other =
            tk_translate(c->truth, k > last ? self->truth->mean : self->truth->covariances[k]);
        if (needs_input(self))
            return;
        if (tk_term_has(terms, own, TK_OF_INPUTS) && has_own_vector(c->model, self->model, own))
            tk_terms_refuse(terms, "exact algebra cannot take a multi_normal whose arguments have "
                                   "its own responses");
        tk_compare_terms(c->ideal, own, other, TK_FOR_BOTH);
    }
    if (!tk_is_somewhere_positive(terms, pivot))
        tk_terms_refuse(terms, "a covariance matrix is not positive definite at the point; give "
                               "another with --at");
    tk_ideal_note(c->ideal, "A normal vector counts by the changes in its mean and covariances.");
}

/* K is at least the squared change of the log density, over any interval of y. That is of use only
 * for its rank, and only where the algebra has all its functions. */
static void compare_densities(const pairing *self, tk_members members)
{
    const tk_comparison *c = self->comparison;
    tk_terms *terms = c->ideal->terms;
    const tk_dist *dist = &self->model->dist;
    bool is_plain = !c->ideal->is_global && !dist->is_discrete && !self->model->is_censored &&
                    members.count == dist->count && terms->status == TOKUI_OK;
    for (size_t k = 0; k < dist->count && is_plain; k++)
        is_plain = dist->components[k].low == dist->low && dist->components[k].high == dist->high;
    if (!is_plain)
        return;
    const tk_term density = tk_translate(c->model, self->model->log_density);
    if (terms->status == TOKUI_OK && !tk_term_has(terms, density, TK_OF_KINKS))
        tk_ideal_add(c->ideal, density, 0, false);
    terms->status = TOKUI_OK;
}

static void check_cutpoints(tk_terms *terms, const tk_member *truth)
{
    for (size_t k = 1; truth->is_ordinal && truth->logits && k + 1 < truth->count; k++)
        if (!tk_is_somewhere_positive(
                terms, tk_term_subtract(terms, truth->logits[k], truth->logits[k - 1])))
            tk_terms_refuse(terms, "each cutpoint must be above the last; give them with --at");
}

static void compare_distributions(const pairing *self)
{
    const tk_comparison *c = self->comparison;
    tk_terms *terms = c->ideal->terms;
    tk_members model = {0}, truth = {0};
    if (self->model->covariances) {
        compare_normal_element(self);
        return;
    }
    if (self->truth->covariances)
        tk_refuse_other_family(terms);
    describe(c->model, &self->model->dist, TK_TERM_ONE, &model);
    describe(c->truth, &self->truth->dist, TK_TERM_ONE, &truth);
    if (needs_input(self) || tk_terms_status(terms) != TOKUI_OK || !model.items || !truth.items)
        return;
    check_cutpoints(terms, truth.items);
    if (model.count == 1 && truth.count == 1) {
        tk_compare_members(c->ideal, model.items, truth.items, TK_FOR_BOTH);
        tk_ideal_note(c->ideal,
                      "A response counts by the changes in its distribution's arguments.");
    } else if (!tk_compare_mixtures(c->ideal, model, truth)) {
        compare_densities(self, model);
    }
}

static void set_input(const tk_comparison *c, size_t place, tk_term value)
{
    c->model->inputs->items[place].term = value;
    tk_translator_forget_rows(c->model);
    tk_translator_forget_rows(c->truth);
}

/* For each value of every discrete input that the distributions turn out to read. */
static void compare_over_inputs(pairing *self)
{
    const tk_comparison *c = self->comparison;
    tk_terms *terms = c->ideal->terms;
    tk_model_inputs *inputs = c->model->inputs;
    const size_t before = c->ideal->count;
    compare_distributions(self);
    if (!needs_input(self))
        return;
    const size_t place = inputs->wanted - 1;
    const tk_model_input input = inputs->items[place];
    /* Those found so far are found again. An array may only grow, so they are emptied. */
    for (size_t i = before; i < c->ideal->count; i++)
        c->ideal->generators[i].term = TK_TERM_ZERO;
    inputs->wanted = 0;
    for (int64_t k = 0; k < input.count && tk_terms_status(terms) == TOKUI_OK; k++) {
        if (++self->combinations > 2 * MAX_INPUT_COMBINATIONS)
            tk_terms_refuse(terms, "a response's discrete inputs may have at most %d combinations",
                            MAX_INPUT_COMBINATIONS);
        set_input(c, place, tk_term_fraction(terms, input.first + k, 1));
        compare_over_inputs(self);
    }
    set_input(c, place, TK_NO_TERM);
}

/* Whether the truth's response fills the range that the translator gives it as an input. */
static bool fills_its_range(const pairing *self)
{
    const tk_graph *graph = &self->comparison->truth->model->graph;
    const tk_dist *dist = &self->truth->dist;
    bool fills = !self->comparison->ideal->has_zero_chances &&
                 dist->distribution->form != TK_FORM_DIRICHLET && !tk_varies(graph, dist->low) &&
                 !tk_varies(graph, dist->high);
    for (size_t k = 0; dist->components && k < dist->count; k++)
        fills &= dist->components[k].high == dist->high && dist->components[k].low == dist->low;
    return fills;
}

/* Whether an earlier response is read that has an unknown range, and so kinks may lie outside it.
 */
static bool check_earlier_responses(const pairing *self)
{
    const tk_translator *truth = self->comparison->truth;
    bool is_transformed = false;
    for (size_t i = 0; i < truth->model->input_count; i++) {
        const tk_input *input = &truth->model->inputs[i];
        const tk_response *earlier =
            input->response ? &truth->model->responses[input->response - 1] : NULL;
        if (!earlier || earlier >= self->truth - self->truth->element ||
            !truth->inputs->items[truth->places[i]].is_read)
            continue;
        is_transformed |= truth->model->graph.nodes[earlier->restore].op != TK_OP_ARGUMENT;
        if (tk_tail_of(&truth->model->graph, &earlier->dist) == TK_TAIL_POLYNOMIAL &&
            !tk_dist_is_user_defined(&earlier->dist))
            tk_terms_refuse(truth->terms,
                            "'%s' has heavy tails and a later response depends on it, so K need "
                            "not be analytic",
                            input->name);
    }
    return is_transformed;
}

static void compare_response(pairing *self)
{
    const tk_comparison *c = self->comparison;
    tk_ideal *ideal = c->ideal;
    tk_model_inputs *inputs = c->model->inputs;
    const size_t before = ideal->count;
    ideal->has_zero_chances = inputs->has_read_partial = false;
    for (size_t i = 0; i < inputs->count; i++)
        inputs->items[i].is_read = false;
    tk_translator_forget_rows(c->model);
    tk_translator_forget_rows(c->truth);
    compare_over_inputs(self);
    const bool has_unknown_range = check_earlier_responses(self);
    for (size_t i = before; i < ideal->count; i++) {
        tk_generator *own = &ideal->generators[i];
        if (!inputs->has_read_partial &&
            !(has_unknown_range && tk_term_has(ideal->terms, own->term, TK_OF_KINKS)))
            continue;
        own->serves &= TK_FOR_UPPER;
        own->term = own->serves ? own->term : TK_TERM_ZERO;
    }
    if (inputs->has_read_partial)
        tk_ideal_note(ideal,
                      "The truth may not take every value, or every combination, of an input or an "
                      "earlier response, so what depends on it gives only an upper bound.");
}

static void mark_partial(const pairing *self)
{
    const tk_translator *truth = self->comparison->truth;
    const char *name = truth->model->inputs[self->truth->input].name;
    if (fills_its_range(self))
        return;
    for (size_t i = 0; i < truth->inputs->count; i++)
        truth->inputs->items[i].is_partial |=
            strcmp(truth->inputs->items[i].name, name) == 0 && !truth->inputs->items[i].is_given;
}

static bool is_same_formula(const tk_graph *g, tk_ref a, const tk_graph *h, tk_ref b)
{
    const tk_node *x = &g->nodes[a], *y = &h->nodes[b];
    bool is_same = x->op == y->op && x->value == y->value;
    for (unsigned k = 0; is_same && k < tk_op_arity(x->op); k++)
        is_same = is_same_formula(g, x->operand[k], h, y->operand[k]);
    return is_same;
}

void tk_compare_responses(const tk_comparison *comparison)
{
    const tk_model_graph *model = comparison->model->model, *truth = comparison->truth->model;
    tk_terms *terms = comparison->ideal->terms;
    if (model->response_count != truth->response_count)
        tk_refuse_other_family(terms);
    for (size_t r = 0; r < model->response_count && tk_terms_status(terms) == TOKUI_OK; r++) {
        pairing self = {comparison, &model->responses[r], .truth = &truth->responses[r]};
        const tk_dist *dist = &self.model->dist;
        const char *name = model->inputs[self.model->input].name;
        if (strcmp(name, truth->inputs[self.truth->input].name) != 0 ||
            !is_same_formula(&model->graph, self.model->restore, &truth->graph,
                             self.truth->restore))
            tk_refuse_other_family(terms);
        if (self.model->is_censored && dist->is_discrete && dist->high != TK_ONE)
            tk_terms_refuse(terms, "exact algebra cannot take the censored counts of '%s'", name);
        const bool is_fixed = model == truth && !dist->is_discrete &&
                              !(tk_varies(&model->graph, self.model->log_density) & TK_BY_POINT);
        if (self.model->part == 0 && !is_fixed && terms->status == TOKUI_OK)
            compare_response(&self);
        mark_partial(&self);
    }
}
