/* Greedy covering from the roots down. A node that only one other reads is absorbed into that one's
 * instruction where a fused form exists: a b + c for scalars, and for rows a linear combination, a
 * function of an affine argument, or a sum of products. O(nodes). */
#include "model/language/engine/select.h"

#include "model/language/engine/algebra.h"

typedef struct selector {
    const tk_graph *g;
    const tk_step_kernels *kernels;
    tk_arena *arena;
    uint32_t *uses;
    tk_selection result;
} selector;

/* What depends on the data alone is computed when the program is built. */
static bool is_computed(const tk_graph *g, tk_ref ref)
{
    return tk_varies(g, ref) & TK_BY_POINT ||
           (tk_grade(g, ref) == TK_GRADE_SCALAR && g->nodes[ref].op != TK_OP_ROW_SUM &&
            g->nodes[ref].op != TK_OP_MOMENT);
}

static void count_uses(selector *s)
{
    for (tk_ref ref = (tk_ref)s->g->count; ref-- > 0;) {
        const tk_node *node = &s->g->nodes[ref];
        if (s->uses[ref] == 0 || !is_computed(s->g, ref))
            continue;
        for (unsigned k = 0; k < tk_op_arity(node->op); k++)
            s->uses[node->operand[k]]++;
        for (size_t k = 0; node->op == TK_OP_GATHER && k < s->g->lists[node->index].count; k++)
            s->uses[s->g->lists[node->index].refs[k]]++;
    }
}

/* Whether a node is an `op` that only one other reads, and so need never be stored. */
static bool can_absorb(const selector *s, tk_ref ref, tk_op op, unsigned grade)
{
    return s->g->nodes[ref].op == op && s->uses[ref] == 1 && is_computed(s->g, ref) &&
           tk_grade(s->g, ref) == grade;
}

/* A product, or a square, as its two factors. */
static bool absorb_product(const selector *s, tk_ref ref, unsigned grade, tk_ref *a, tk_ref *b)
{
    const tk_node *node = &s->g->nodes[ref];
    const bool is_square = can_absorb(s, ref, TK_OP_SQUARE, grade);
    if (!is_square &&
        !(can_absorb(s, ref, TK_OP_MULTIPLY, grade) &&
          (grade == TK_GRADE_SCALAR || tk_grade(s->g, node->operand[0]) == TK_GRADE_ROW)))
        return false;
    *a = node->operand[0];
    *b = node->operand[!is_square];
    return true;
}

static void select_scalar(selector *s, tk_ref ref)
{
    const tk_node *node = &s->g->nodes[ref];
    const tk_ref a = node->operand[0], b = node->operand[1];
    tk_scalar_choice choice = {node->op, ref, {a, b, node->operand[2]}};
    tk_ref *x = choice.operand;
    if (node->op == TK_OP_MULTIPLY || node->op == TK_OP_SQUARE) {
        choice.op = TK_OP_ADD;
        x[1] = node->op == TK_OP_SQUARE ? a : b;
    } else if (node->op == TK_OP_ADD) {
        x[1] = TK_ONE;
        x[2] = absorb_product(s, b, TK_GRADE_SCALAR, &x[0], &x[1]) ? a : b;
        if (x[2] == b && a != b)
            absorb_product(s, a, TK_GRADE_SCALAR, &x[0], &x[1]);
    }
    for (unsigned k = 0; k < 3; k++)
        s->result.is_wanted[x[k]] = true;
    tk_selection *r = &s->result;
    (void)TK_PUSH(s->arena, r->scalars, r->scalar_count, choice);
}

static void add_operand(const selector *s, tk_row_choice *choice, tk_ref ref, bool with_factor)
{
    const size_t k = choice->terms++;
    choice->x[k] = ref;
    choice->factor[k] = with_factor && tk_grade(s->g, ref) == TK_GRADE_ROW
                            ? tk_split_factor(s->g, ref, &choice->x[k])
                            : TK_ONE;
}

/* Opens up nested sums or maxima while there is room for their terms. */
static void select_terms(const selector *s, tk_row_choice *choice, tk_ref ref, tk_op op)
{
    const tk_graph *g = s->g;
    tk_ref terms[TK_STEP_TERMS] = {ref};
    size_t count = 1;
    for (size_t k = 0; k < count;) {
        const tk_node *node = &g->nodes[terms[k]];
        const bool has_offset = op == TK_OP_ADD && tk_grade(g, node->operand[0]) < TK_GRADE_ROW;
        const bool is_open = (terms[k] == ref && node->op == op && choice->out == ref) ||
                             can_absorb(s, terms[k], op, TK_GRADE_ROW);
        if (!is_open || (has_offset ? choice->offset != TK_ZERO : count == TK_STEP_TERMS)) {
            k++;
            continue;
        }
        if (has_offset)
            choice->offset = node->operand[0];
        else
            terms[count++] = node->operand[0];
        terms[k] = node->operand[1];
    }
    for (size_t k = 0; k < count; k++)
        add_operand(s, choice, terms[k], op == TK_OP_ADD);
}

static tk_step_kernel unary_kernel(const tk_step_kernels *k, tk_op op)
{
    const tk_step_kernel table[TK_OP_ADD] = {
        [TK_OP_SQUARE] = k->square,   [TK_OP_SQRT] = k->sqrt,
        [TK_OP_INVERSE] = k->inverse, [TK_OP_ABS] = k->abs,
        [TK_OP_EXP] = k->exp,         [TK_OP_EXPM1] = k->expm1,
        [TK_OP_LOG] = k->log,         [TK_OP_LOG1P] = k->log1p,
        [TK_OP_TANH] = k->tanh,       [TK_OP_SIN] = k->sin,
        [TK_OP_COS] = k->cos,         [TK_OP_EXP_NEG_ABS] = k->exp_neg_abs,
        [TK_OP_LGAMMA] = k->lgamma,   [TK_OP_DIGAMMA] = k->digamma};
    return op < TK_OP_ADD ? table[op] : NULL;
}

static tk_step_kernel plain_kernel(const tk_step_kernels *k, tk_op op)
{
    const tk_step_kernel table[TK_OP_SELECT + 1] = {[TK_OP_MULTIPLY] = k->multiply,
                                                    [TK_OP_MIN] = k->min,
                                                    [TK_OP_MAX] = k->max,
                                                    [TK_OP_LESS] = k->less,
                                                    [TK_OP_LESS_EQUAL] = k->less_equal,
                                                    [TK_OP_WEIGH] = k->weigh,
                                                    [TK_OP_POWER] = k->power,
                                                    [TK_OP_EXP_SHIFTED] = k->exp_gap,
                                                    [TK_OP_TANH_DERIVATIVE] = k->tanh_derivative,
                                                    [TK_OP_SOFTPLUS_FROM] = k->softplus_from,
                                                    [TK_OP_INV_LOGIT_FROM] = k->inv_logit_from,
                                                    [TK_OP_LOG_RISING] = k->log_rising,
                                                    [TK_OP_LOG_RISING_DERIVATIVE] =
                                                        k->log_rising_derivative,
                                                    [TK_OP_SELECT] = k->select};
    return op <= TK_OP_SELECT ? table[op] : NULL;
}

static void select_sum(const selector *s, tk_row_choice *choice, tk_ref term)
{
    const tk_node *node = &s->g->nodes[term];
    tk_ref *x = choice->x;
    choice->kernel = s->kernels->sum_product;
    choice->terms = 1;
    x[0] = term;
    if (can_absorb(s, term, TK_OP_LOG, TK_GRADE_ROW) ||
        can_absorb(s, term, TK_OP_SOFTPLUS_FROM, TK_GRADE_ROW)) {
        choice->kernel = node->op == TK_OP_LOG ? s->kernels->sum_log : s->kernels->sum_softplus;
        choice->terms = tk_op_arity(node->op);
        x[0] = node->operand[0];
        x[1] = node->operand[1];
    } else if (absorb_product(s, term, TK_GRADE_ROW, &x[0], &x[1])) {
        const bool has_third =
            x[0] != x[1] && (absorb_product(s, x[0], TK_GRADE_ROW, &x[0], &x[2]) ||
                             absorb_product(s, x[1], TK_GRADE_ROW, &x[1], &x[2]));
        choice->terms = has_third ? 3 : 2;
    }
}

static void select_unary(const selector *s, tk_row_choice *choice, tk_ref operand)
{
    const tk_node *sum = &s->g->nodes[operand];
    if (can_absorb(s, operand, TK_OP_ADD, TK_GRADE_ROW) &&
        tk_grade(s->g, sum->operand[0]) < TK_GRADE_ROW) {
        choice->offset = sum->operand[0];
        operand = sum->operand[1];
    }
    add_operand(s, choice, operand, true);
}

static tk_row_choice choose_row(const selector *s, tk_ref ref)
{
    const tk_step_kernels *k = s->kernels;
    const tk_node *node = &s->g->nodes[ref];
    const tk_ref a = node->operand[0];
    tk_row_choice choice = {.out = ref, .kernel = unary_kernel(k, node->op)};
    if (choice.kernel) {
        select_unary(s, &choice, a);
    } else if (node->op == TK_OP_ROW_SUM) {
        select_sum(s, &choice, a);
    } else if (node->op == TK_OP_GATHER || node->op == TK_OP_SCATTER) {
        choice.kernel = node->op == TK_OP_GATHER ? k->gather : k->scatter;
        choice.terms = node->op == TK_OP_SCATTER;
        choice.x[0] = a;
    } else if (node->op == TK_OP_ADD || node->op == TK_OP_MAX_NOGRAD ||
               (node->op == TK_OP_MULTIPLY && tk_grade(s->g, a) < TK_GRADE_ROW)) {
        choice.kernel = node->op == TK_OP_MAX_NOGRAD ? k->max_nograd : k->linear;
        select_terms(s, &choice, ref, node->op == TK_OP_MAX_NOGRAD ? TK_OP_MAX_NOGRAD : TK_OP_ADD);
    } else {
        choice.kernel = plain_kernel(k, node->op);
        for (unsigned i = 0; i < tk_op_arity(node->op); i++)
            add_operand(s, &choice, node->operand[i], false);
    }
    return choice;
}

static void add_row(selector *s, tk_row_choice choice)
{
    tk_selection *r = &s->result;
    const tk_node *node = &s->g->nodes[choice.out];
    r->is_wanted[choice.offset] = true;
    for (size_t k = 0; k < choice.terms; k++)
        r->is_wanted[choice.x[k]] = r->is_wanted[choice.factor[k]] = true;
    for (size_t k = 0; node->op == TK_OP_GATHER && k < s->g->lists[node->index].count; k++)
        r->is_wanted[s->g->lists[node->index].refs[k]] = true;
    (void)TK_PUSH(s->arena, r->rows, r->row_count, choice);
}

tk_selection tk_select(const tk_graph *graph, tk_ref_list roots, tk_ref_list row_roots,
                       const tk_step_kernels *kernels, tk_arena *arena)
{
    selector s = {graph, kernels, arena, TK_NEW(arena, uint32_t, graph->count),
                  .result.is_wanted = TK_NEW(arena, bool, graph->count)};
    bool *is_wanted = s.result.is_wanted;
    if (!s.uses || !is_wanted)
        return s.result;
    for (size_t i = 0; i < roots.count; i++) {
        s.uses[roots.refs[i]]++;
        is_wanted[roots.refs[i]] = true;
    }
    for (size_t i = 0; i < row_roots.count; i++)
        s.uses[row_roots.refs[i]]++;
    count_uses(&s);
    for (size_t i = 0; i < row_roots.count; i++) {
        tk_row_choice copy = {.kernel = kernels->linear};
        select_terms(&s, &copy, row_roots.refs[i], TK_OP_ADD);
        add_row(&s, copy);
    }
    for (tk_ref ref = (tk_ref)graph->count; ref-- > 0;) {
        const tk_node *node = &graph->nodes[ref];
        if (!is_wanted[ref] || !is_computed(graph, ref) || tk_op_arity(node->op) == 0)
            continue;
        if (node->op == TK_OP_BIN)
            is_wanted[node->operand[0]] = true;
        else if (node->varies & TK_BY_ROW || node->op == TK_OP_ROW_SUM || node->op == TK_OP_SCATTER)
            add_row(&s, choose_row(&s, ref));
        else
            select_scalar(&s, ref);
    }
    return s.result;
}
