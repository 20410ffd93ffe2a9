/* Each affine node gets a form, constant + sum of coefficient x z[effect], whose constant and
 * coefficients are nodes that are free of the effects. An effect's own form is its prior mean's
 * plus sd z. The forms of a gather's items are lined up term by term, so that each term of the
 * gather takes its effect from a table of levels. */
#include "model/language/effects/affine.h"

#include <string.h>

#include "base/special.h"

/* Its source is an effect, or from `effects->count` on a table. */
typedef struct term {
    uint32_t source;
    tk_ref coefficient;
} term;

typedef struct form {
    tk_ref constant;
    uint32_t first, count; /* among all the terms, ascending in their sources */
} form;

typedef struct expansion {
    tk_predictor *predictor;
    tk_graph *graph;
    tk_effects *effects;
    form *forms; /* one a node */
    term *terms;
    uint32_t term_count;
    tk_effect_term *tables; /* without their coefficients */
    size_t table_count;
    bool is_too_long;
} expansion;

static form form_of(const expansion *self, tk_ref ref)
{
    return self->predictor->dependence[ref] == TK_FREE ? (form){.constant = ref} : self->forms[ref];
}

/* Appends to `to`, which is the latest form. */
static void append(expansion *self, form *to, term added)
{
    self->is_too_long |= to->count == TK_MAX_EFFECT_TERMS;
    if (added.coefficient == TK_ZERO || self->is_too_long)
        return;
    if (TK_PUSH(self->predictor->arena, self->terms, self->term_count, added))
        to->count++;
}

/* The node's operation on the same part of two forms. Its other operand, if any, is free. */
static tk_ref apply(const expansion *self, const tk_node *node, tk_ref a, tk_ref b)
{
    tk_graph *graph = self->graph;
    switch (node->op) {
    case TK_OP_ADD:
        return tk_binary(graph, TK_OP_ADD, a, b);
    case TK_OP_SUBTRACT:
        return a == b ? TK_ZERO : tk_binary(graph, TK_OP_SUBTRACT, a, b);
    case TK_OP_SELECT:
        return tk_ternary(graph, TK_OP_SELECT, node->operand[0], a, b);
    case TK_OP_MULTIPLY:
        return tk_binary(graph, TK_OP_MULTIPLY, a, node->operand[1]);
    case TK_OP_DIVIDE:
        return a == TK_ZERO            ? TK_ZERO
               : a == node->operand[1] ? TK_ONE
                                       : tk_binary(graph, TK_OP_DIVIDE, a, node->operand[1]);
    case TK_OP_NEGATE:
        return tk_unary(graph, TK_OP_NEGATE, a);
    default:
        return a;
    }
}

static form combine(expansion *self, const tk_node *node, form a, form b)
{
    form made = {apply(self, node, a.constant, b.constant), self->term_count, 0};
    for (uint32_t i = 0, j = 0; self->terms && (i < a.count || j < b.count);) {
        const term none = {UINT32_MAX, TK_ZERO};
        const term left = i < a.count ? self->terms[a.first + i] : none;
        const term right = j < b.count ? self->terms[b.first + j] : none;
        const uint32_t source = left.source < right.source ? left.source : right.source;
        i += left.source == source;
        j += right.source == source;
        append(self, &made,
               (term){source, apply(self, node, left.source == source ? left.coefficient : TK_ZERO,
                                    right.source == source ? right.coefficient : TK_ZERO)});
    }
    return made;
}

static form single(expansion *self, uint32_t source, tk_ref coefficient)
{
    form made = {TK_ZERO, self->term_count, 0};
    append(self, &made, (term){source, coefficient});
    return made;
}

static form add(expansion *self, form a, form b)
{
    return combine(self, &(tk_node){.op = TK_OP_ADD}, a, b);
}

static uint32_t source_of_table(expansion *self, tk_effect_term table)
{
    size_t t = 0;
    while (t < self->table_count &&
           !(self->tables[t].position == table.position && self->tables[t].levels == table.levels &&
             memcmp(self->tables[t].effect_of_level, table.effect_of_level,
                    table.levels * sizeof(uint32_t)) == 0))
        t++;
    if (t == self->table_count)
        (void)TK_PUSH(self->predictor->arena, self->tables, self->table_count, table);
    return (uint32_t)(self->effects->count + t);
}

static tk_ref gather_unless_equal(tk_graph *graph, const tk_ref *items, size_t count,
                                  tk_ref position)
{
    for (size_t k = 1; k < count; k++)
        if (items[k] != items[0])
            return tk_gather(graph, items, count, position);
    return items[0];
}

static form gather(expansion *self, const tk_node *node)
{
    const tk_ref_list list = self->graph->lists[node->index];
    const tk_ref position = node->operand[0];
    tk_ref *items = TK_NEW(self->predictor->arena, tk_ref, list.count);
    size_t longest = 0;
    for (size_t k = 0; items && k < list.count; k++) {
        items[k] = form_of(self, list.refs[k]).constant;
        longest = tk_max_size(longest, form_of(self, list.refs[k]).count);
    }
    form made = {.constant = items ? gather_unless_equal(self->graph, items, list.count, position)
                                   : TK_ZERO};
    for (size_t t = 0; t < longest; t++) {
        uint32_t *table = TK_NEW(self->predictor->arena, uint32_t, list.count);
        if (!table)
            break;
        for (size_t k = 0; k < list.count; k++) {
            const form item = form_of(self, list.refs[k]);
            const term own = self->terms && t < item.count
                                 ? self->terms[item.first + t]
                                 : (term){(uint32_t)self->effects->padded_count++, TK_ZERO};
            table[k] = own.source;
            items[k] = own.coefficient;
        }
        const uint32_t source =
            source_of_table(self, (tk_effect_term){TK_ZERO, position, list.count, table});
        const tk_ref coefficient = gather_unless_equal(self->graph, items, list.count, position);
        made = add(self, made, single(self, source, coefficient));
    }
    return made;
}

static form expand(expansion *self, tk_node node)
{
    const form none = {0};
    if (node.op == TK_OP_COORDINATE) {
        const size_t j = self->effects->places[node.index];
        return add(self, form_of(self, self->effects->mean[j]),
                   single(self, (uint32_t)j, self->effects->sd[j]));
    }
    if (node.op == TK_OP_GATHER)
        return gather(self, &node);
    if (node.op == TK_OP_SELECT)
        return combine(self, &node, form_of(self, node.operand[1]), form_of(self, node.operand[2]));
    if (node.op == TK_OP_ADD || node.op == TK_OP_SUBTRACT)
        return combine(self, &node, form_of(self, node.operand[0]), form_of(self, node.operand[1]));
    if (node.op == TK_OP_MULTIPLY && self->predictor->dependence[node.operand[0]] == TK_FREE)
        node = (tk_node){node.op, .operand = {node.operand[1], node.operand[0]}};
    return combine(self, &node, form_of(self, node.operand[0]), none);
}

static void mark_needed(const expansion *self, bool *is_needed)
{
    is_needed[self->predictor->eta] = true;
    for (tk_ref ref = self->predictor->eta + 1; ref-- > 0;) {
        const tk_node *node = &self->graph->nodes[ref];
        is_needed[ref] &= self->predictor->dependence[ref] != TK_FREE;
        if (!is_needed[ref])
            continue;
        for (unsigned i = 0; i < tk_op_arity(node->op); i++)
            is_needed[node->operand[i]] = true;
        for (size_t k = 0; node->op == TK_OP_GATHER && k < self->graph->lists[node->index].count;
             k++)
            is_needed[self->graph->lists[node->index].refs[k]] = true;
        if (node->op == TK_OP_COORDINATE)
            is_needed[self->effects->mean[self->effects->places[node->index]]] = true;
    }
}

bool tk_affine_expand(tk_predictor *predictor, tk_effects *effects)
{
    tk_arena *arena = predictor->arena;
    const size_t nodes = (size_t)predictor->eta + 1;
    expansion self = {predictor, &predictor->model->graph, effects,
                      .forms = TK_NEW(arena, form, nodes)};
    bool *is_needed = TK_NEW(arena, bool, nodes);
    if (arena->failed)
        return false;
    effects->padded_count = effects->count;
    mark_needed(&self, is_needed);
    for (tk_ref ref = 0; ref < nodes && !self.is_too_long && !arena->failed; ref++)
        if (is_needed[ref])
            self.forms[ref] = expand(&self, self.graph->nodes[ref]);
    if (self.is_too_long || arena->failed)
        return false;
    const form whole = self.forms[predictor->eta];
    effects->offset = whole.constant;
    effects->term_count = whole.count;
    for (size_t t = 0; t < whole.count; t++) {
        const term own = self.terms[whole.first + t];
        effects->terms[t] =
            own.source >= effects->count
                ? self.tables[own.source - effects->count]
                : (tk_effect_term){TK_ZERO, TK_ONE, 1,
                                   tk_arena_copy(arena, &own.source, 1, sizeof own.source)};
        effects->terms[t].coefficient = own.coefficient;
    }
    return !arena->failed;
}
