/* Generators of a regular family p(y | t), whose arguments t are functions of the parameters.
 *
 * Its Fisher information is finite and positive definite inside the domain, so there
 *
 *   KL(p(. | t0), p(. | t)) is within constant factors of |t - t0|^2.
 *
 * So it is for any invertible link of t, such as the natural parameter of an exponential family.
 * Where the truth gives an outcome the chance 0, the divergence has the model's chance p of it,
 * not p^2: for it is -log(1 - p) plus the divergence among the other outcomes. */
#include "ideal/families.h"

#include <string.h>

bool tk_is_of_family(const tk_member *member, const char *name)
{
    return strcmp(member->family->name, name) == 0;
}

bool tk_is_truncated_member(const tk_member *member)
{
    return member->ends[0] != TK_NO_TERM || member->ends[1] != TK_NO_TERM;
}

bool tk_is_same_family(const tk_member *a, const tk_member *b)
{
    return a->family == b->family && a->count == b->count && a->ends[0] == b->ends[0] &&
           a->ends[1] == b->ends[1];
}

void tk_refuse_other_family(tk_terms *terms)
{
    tk_terms_refuse(terms, "its responses are not of the truth's families");
}

/* `whole` as `known` op a rest, where `known` has no parameters; TK_NO_TERM if that is not plain.
 */
static tk_term cancel(tk_terms *terms, tk_formula_op op, tk_term whole, tk_term known)
{
    const tk_term_node node = terms->nodes[whole];
    const bool is_sum = op == TK_FORMULA_ADD;
    if (whole == known)
        return is_sum ? TK_TERM_ZERO : TK_TERM_ONE;
    if (node.op == op && (node.a == known || node.b == known))
        return node.a == known ? node.b : node.a;
    if (tk_term_is_fraction(terms, known) || (!is_sum && whole == TK_TERM_ZERO))
        return is_sum ? tk_term_subtract(terms, whole, known) : tk_term_divide(terms, whole, known);
    if (is_sum || node.op != op || !tk_term_is_fraction(terms, node.a))
        return TK_NO_TERM;
    const tk_term rest = cancel(terms, op, node.b, known);
    return rest == TK_NO_TERM ? rest : tk_term_multiply(terms, node.a, rest);
}

/* The argument at which a function with a positive derivative has this value, or TK_NO_TERM. */
static tk_term invert(tk_terms *terms, tk_formula_op function, tk_term value)
{
    const tk_term_node node = terms->nodes[value];
    if (function == TK_FORMULA_SQRT)
        return node.op == function                 ? node.a
               : tk_term_is_positive(terms, value) ? tk_term_power(terms, value, 2)
                                                   : TK_NO_TERM;
    if (function != TK_FORMULA_EXP && function != TK_FORMULA_TANH && function != TK_FORMULA_SINH &&
        function != TK_FORMULA_ATAN && function != TK_FORMULA_LOG1P &&
        function != TK_FORMULA_SOFTPLUS && function != TK_FORMULA_PHI)
        return TK_NO_TERM;
    if (node.op == function)
        return node.a;
    return value == tk_term_call(terms, function, TK_TERM_ZERO) ? TK_TERM_ZERO : TK_NO_TERM;
}

/* Takes the model's outermost operation off both sides, if it is invertible. */
static bool remove_link(tk_terms *terms, tk_term *model, tk_term *truth)
{
    const tk_term_node node = terms->nodes[*model];
    tk_term inner = node.a, true_inner = TK_NO_TERM;
    if (node.op >= TK_FORMULA_EXP) {
        true_inner = invert(terms, node.op, *truth);
    } else if (tk_operand_count(node.op) == 2) {
        const bool is_first = !tk_term_has(terms, node.a, TK_OF_PARAMETERS);
        const tk_term known = is_first ? node.a : node.b;
        const tk_term_node other = terms->nodes[*truth];
        inner = is_first ? node.b : node.a;
        if (tk_term_has(terms, known, TK_OF_PARAMETERS | TK_OF_KINKS) ||
            (node.op != TK_FORMULA_ADD &&
             !tk_is_somewhere_positive(terms, tk_term_power(terms, known, 2))))
            return false;
        if (node.op != TK_FORMULA_DIVIDE)
            true_inner = cancel(terms, node.op, *truth, known);
        else if (other.op == node.op && (is_first ? other.a : other.b) == known)
            true_inner = is_first ? other.b : other.a;
        else if (!is_first && *truth == TK_TERM_ZERO)
            true_inner = TK_TERM_ZERO;
        else if (is_first && *truth != TK_TERM_ZERO && tk_term_is_fraction(terms, *truth))
            true_inner = tk_term_divide(terms, known, *truth);
    }
    if (true_inner == TK_NO_TERM)
        return false;
    *model = inner;
    *truth = true_inner;
    return true;
}

void tk_compare_terms(tk_ideal *ideal, tk_term model, tk_term truth, unsigned serves)
{
    tk_terms *terms = ideal->terms;
    if (model != truth && !tk_is_somewhere_smooth(terms, truth))
        tk_terms_refuse(terms, "there is a division by zero, or a logarithm or root of 0 or less, "
                               "at the point; give another with --at");
    while (tk_term_has(terms, model, TK_OF_PARAMETERS) && remove_link(terms, &model, &truth))
        continue;
    tk_ideal_add(ideal, tk_term_subtract(terms, model, truth), serves, false);
}

/* A factor without parameters, such as an exposure, has the sign that the model needs. */
static bool stays_nonnegative(const tk_terms *terms, tk_term term)
{
    const tk_term_node *node = &terms->nodes[term];
    if (tk_term_is_nonnegative(terms, term) || (node->contents & TK_OF_VARIABLES) == TK_OF_INPUTS)
        return true;
    return (node->op == TK_FORMULA_MULTIPLY || node->op == TK_FORMULA_DIVIDE) &&
           stays_nonnegative(terms, node->a) && stays_nonnegative(terms, node->b);
}

tk_term tk_check_argument(tk_ideal *ideal, const tk_member *member, size_t k, tk_term model,
                          tk_term truth)
{
    tk_terms *terms = ideal->terms;
    const tk_domain domain = tk_domain_of(member->family, k);
    const char *family = member->family->name,
               *name = member->family->arguments[member->family->form == TK_FORM_PLAIN ? k : 0];
    if (domain == TK_IS_FINITE || domain == TK_IS_COUNT || domain == TK_IS_ABOVE_FIRST)
        return TK_NO_TERM;
    const bool is_chance = domain == TK_IS_PROBABILITY;
    const tk_term inside =
        is_chance ? tk_term_multiply(terms, truth, tk_term_subtract(terms, TK_TERM_ONE, truth))
                  : truth;
    if (inside == TK_TERM_ZERO && domain != TK_IS_POSITIVE) {
        const tk_term distance =
            truth == TK_TERM_ZERO ? model : tk_term_subtract(terms, truth, model);
        if (!stays_nonnegative(terms, distance))
            tk_terms_refuse(terms,
                            "%s's %s is at the end of its range, and may pass it near the point; "
                            "give its parameters priors that keep it inside",
                            family, name);
        return distance;
    }
    if (!tk_is_somewhere_positive(terms, inside) || tk_has_zero_piece(terms, inside))
        tk_terms_refuse(terms, "%s's %s is not %s at the point; give another with --at", family,
                        name, is_chance ? "between 0 and 1" : "above 0");
    return TK_NO_TERM;
}

/* Whether the arguments that have parameters could hide some change, or move the support. */
static bool is_irregular(const tk_terms *terms, const tk_member *model, const tk_member *truth)
{
    bool differs = false;
    for (size_t k = 0; k < model->count; k++)
        differs |= model->arguments[k] != truth->arguments[k];
    if (tk_is_of_family(model, "pareto"))
        return model->arguments[0] != truth->arguments[0];
    if (tk_is_of_family(model, "beta_binomial"))
        return differs && model->arguments[0] == TK_TERM_ONE;
    if (!tk_is_truncated_member(model))
        return differs && tk_is_of_family(model, "uniform");
    for (int side = 0; side < 2; side++)
        if (model->ends[side] != TK_NO_TERM &&
            tk_term_has(terms, model->ends[side], TK_OF_PARAMETERS))
            return true;
    return differs &&
           (tk_is_of_family(model, "uniform") || tk_is_of_family(model, "double_exponential") ||
            (model->family->is_discrete && (model->family->high || model->ends[1] != TK_NO_TERM)));
}

void tk_compare_members(tk_ideal *ideal, const tk_member *model, const tk_member *truth,
                        unsigned serves)
{
    tk_terms *terms = ideal->terms;
    if (is_irregular(terms, model, truth))
        tk_terms_refuse(terms,
                        "exact algebra cannot take this %s%s: its support moves with the "
                        "parameters, or its arguments are not identifiable",
                        tk_is_truncated_member(model) ? "truncated " : "", model->family->name);
    const bool has_trials = model->count > 0 && tk_domain_of(model->family, 0) == TK_IS_COUNT;
    if (!tk_is_same_family(model, truth) ||
        (has_trials && model->arguments[0] != truth->arguments[0]))
        tk_refuse_other_family(terms);
    if (terms->status != TOKUI_OK || (has_trials && model->arguments[0] == TK_TERM_ZERO))
        return;
    if (model->logits && truth->logits && model->is_ordinal == truth->is_ordinal) {
        for (size_t k = 0; k + 1 < model->count; k++)
            tk_compare_terms(ideal, model->logits[k], truth->logits[k], serves);
        return;
    }
    for (size_t k = 0; k < model->count; k++) {
        const tk_term distance =
            tk_check_argument(ideal, model, k, model->arguments[k], truth->arguments[k]);
        if (distance == TK_NO_TERM) {
            tk_compare_terms(ideal, model->arguments[k], truth->arguments[k], serves);
            continue;
        }
        if (tk_is_truncated_member(model))
            tk_terms_refuse(terms, "the truncated %s has no mass at the point",
                            model->family->name);
        ideal->has_zero_chances = true;
        tk_ideal_add(ideal, distance, serves, true);
        if (!tk_is_of_family(model, "neg_binomial_2"))
            continue;
        /* The dispersion no longer counts, unless it can reach 0, where all the mass is at 0 too.
         */
        tk_check_argument(ideal, model, 1, model->arguments[1], truth->arguments[1]);
        ideal->omits_mass |= ideal->is_global && !tk_term_is_positive(terms, model->arguments[1]);
        return;
    }
}
