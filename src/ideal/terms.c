/* The store of terms, and their leaves. The rules that simplify are in arithmetic.c. */
#include "ideal/terms.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "ideal/store.h"

/* A local coordinate's span is so narrow that it decides only what continuity would. */
static const double NEIGHBOURHOOD = 1e-40;

bool tk_terms_start(tk_terms *terms, const char *name, tk_arena *arena, tokui_error *err)
{
    *terms = (tk_terms){.arena = arena, .name = name, .err = err};
    tk_term_fraction(terms, 0, 1);
    tk_term_fraction(terms, 1, 1);
    return !arena->failed;
}

tokui_status tk_terms_status(tk_terms *terms)
{
    if (terms->arena->failed)
        terms->status = tk_no_memory(terms->err);
    return terms->status;
}

void tk_terms_refuse(tk_terms *terms, const char *format, ...)
{
    char message[sizeof terms->err->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (terms->status == TOKUI_OK)
        terms->status = tk_fail(terms->err, TOKUI_EINVAL, "%s: %s", terms->name, message);
}

void tk_terms_refuse_size(tk_terms *terms)
{
    tk_terms_refuse(terms,
                    "the model is too large for exact algebra: the limits are %d variables, %d "
                    "operations, %d of them within one another, and %d calls of functions",
                    TK_MAX_VARIABLES, TK_MAX_FORMULA_NODES, TK_MAX_FORMULA_DEPTH, TK_MAX_CALLS);
}

static tk_term *bucket_of(const tk_terms *terms, const tk_term_node *node)
{
    const uint64_t words[] = {(uint64_t)node->op << 32 | (uint32_t)node->a, (uint64_t)node->b,
                              (uint64_t)node->fraction.numerator,
                              (uint64_t)node->fraction.denominator};
    uint64_t hash = 0;
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        hash = (hash ^ words[i] ^ hash >> 32) * 0x9E3779B97F4A7C15u;
    for (const char *digit = node->digits; digit && *digit; digit++)
        hash = (hash ^ (uint64_t)*digit) * 0x9E3779B97F4A7C15u;
    for (size_t at = (size_t)(hash >> 32);; at++) {
        tk_term *bucket = &terms->buckets[at & (terms->bucket_count - 1)];
        const tk_term_node *other = *bucket > 0 ? &terms->nodes[*bucket - 1] : NULL;
        if (!other || (other->op == node->op && other->a == node->a && other->b == node->b &&
                       other->fraction.numerator == node->fraction.numerator &&
                       other->fraction.denominator == node->fraction.denominator &&
                       (!node->digits || strcmp(other->digits, node->digits) == 0)))
            return bucket;
    }
}

/* Buckets hold a term plus one, and are at most half full. */
static bool make_room(tk_terms *terms)
{
    if (2 * terms->count < terms->bucket_count)
        return true;
    const size_t count = terms->bucket_count ? 2 * terms->bucket_count : 256;
    tk_term *buckets = TK_NEW(terms->arena, tk_term, count);
    tk_term_node *nodes =
        buckets ? tk_arena_resize(terms->arena, terms->nodes, count / 2, sizeof *nodes) : NULL;
    if (!nodes)
        return false;
    tk_arena_release(terms->arena, terms->buckets);
    terms->nodes = nodes;
    terms->buckets = buckets;
    terms->bucket_count = count;
    for (size_t i = 0; i < terms->count; i++)
        *bucket_of(terms, &nodes[i]) = (tk_term)i + 1;
    return true;
}

tk_term_value tk_term_enclose(const tk_term_node *node, tk_term_value a, tk_term_value b)
{
    const bool both = a.is_smooth && b.is_smooth;
    switch (node->op) {
    case TK_FORMULA_ADD:
        return (tk_term_value){tk_enclose_sum(a.span, b.span), both};
    case TK_FORMULA_MULTIPLY:
        return (tk_term_value){tk_enclose_product(a.span, b.span), both};
    case TK_FORMULA_DIVIDE:
        return (tk_term_value){tk_enclose_product(a.span, tk_enclose_reciprocal(b.span)),
                               both && tk_excludes_zero(b.span)};
    case TK_FORMULA_POWER:
        return (tk_term_value){tk_enclose_power(a.span, node->b), a.is_smooth};
    default:
        return (tk_term_value){tk_enclose_function(node->op, a.span),
                               a.is_smooth && tk_is_smooth_on(node->op, a.span)};
    }
}

/* Where an open interval's end is 0, the span alone does not show it. */
static bool keeps_above_zero(tk_formula_op op, const tk_term_node *a, const tk_term_node *b)
{
    switch (op) {
    case TK_FORMULA_ADD:
        return (a->is_positive || b->is_positive) && a->value.span.low >= 0 &&
               b->value.span.low >= 0;
    case TK_FORMULA_MULTIPLY:
    case TK_FORMULA_DIVIDE:
    case TK_FORMULA_POWER:
    case TK_FORMULA_SQRT:
        return a->is_positive && b->is_positive;
    default:
        return op == TK_FORMULA_EXP || op == TK_FORMULA_SOFTPLUS || op == TK_FORMULA_PHI;
    }
}

static void inherit(const tk_terms *terms, tk_term_node *node)
{
    const tk_term_node *a = &terms->nodes[node->a];
    const tk_term_node *b = tk_operand_count(node->op) == 2 ? &terms->nodes[node->b] : a;
    node->contents = a->contents | b->contents;
    if (node->op >= TK_FORMULA_EXP)
        node->contents |= TK_OF_CALLS;
    if (node->op == TK_FORMULA_RELU || node->op == TK_FORMULA_STEP)
        node->contents |= TK_OF_KINKS;
    node->depth = 1 + (a->depth > b->depth ? a->depth : b->depth);
    node->value = tk_term_enclose(node, a->value, b->value);
    node->is_positive = keeps_above_zero(node->op, a, b);
}

tk_term tk_term_store(tk_terms *terms, tk_term_node node)
{
    if (terms->status != TOKUI_OK || terms->arena->failed || !make_room(terms))
        return TK_TERM_ZERO;
    tk_term *bucket = bucket_of(terms, &node);
    if (*bucket > 0)
        return *bucket - 1;
    if (tk_operand_count(node.op) > 0)
        inherit(terms, &node);
    node.is_positive |= node.value.span.low > 0;
    if (node.depth > TK_MAX_FORMULA_DEPTH || terms->count >= TK_MAX_FORMULA_NODES) {
        tk_terms_refuse_size(terms);
        return TK_TERM_ZERO;
    }
    terms->nodes[terms->count++] = node;
    *bucket = (tk_term)terms->count;
    return *bucket - 1;
}

tk_term tk_term_fraction(tk_terms *terms, int64_t numerator, int64_t denominator)
{
    const tk_fraction value = tk_fraction_of(numerator, denominator);
    const tk_enclosure span =
        tk_enclose_product(tk_enclose_exactly((double)value.numerator),
                           tk_enclose_reciprocal(tk_enclose_exactly((double)value.denominator)));
    return tk_term_store(
        terms, (tk_term_node){.op = TK_FORMULA_NUMBER, .fraction = value, .value = {span, true}});
}

tk_term tk_term_digits(tk_terms *terms, const char *digits)
{
    enum { MAX_DIGITS = 15, MAX_EXPONENT = 1000000 };
    const size_t length = strspn(digits, "0123456789.");
    const char *dot = memchr(digits, '.', length);
    const double exponent = digits[length] ? (double)strtoll(digits + length + 1, NULL, 10) : 0;
    int64_t shift = (int64_t)fmax(-MAX_EXPONENT, fmin(exponent, MAX_EXPONENT)) -
                    (dot ? digits + length - dot - 1 : 0);
    if (strspn(digits, "0.") >= length)
        return TK_TERM_ZERO;
    if (length <= MAX_DIGITS && (shift < 0 ? -shift : (int64_t)length + shift) <= MAX_DIGITS) {
        tk_fraction value = {0, 1};
        for (size_t i = 0; i < length; i++)
            value.numerator =
                digits[i] == '.' ? value.numerator : 10 * value.numerator + (digits[i] - '0');
        for (; shift > 0; shift--)
            value.numerator *= 10;
        for (; shift < 0; shift++)
            value.denominator *= 10;
        return tk_term_fraction(terms, value.numerator, value.denominator);
    }
    double value = 0;
    tk_parse_number(digits, digits + strlen(digits), &value);
    const tk_enclosure span = {nextafter(value, 0), nextafter(value, INFINITY)};
    return tk_term_store(terms, (tk_term_node){.op = TK_FORMULA_NUMBER,
                                               .digits = tk_arena_strdup(terms->arena, digits),
                                               .is_positive = true,
                                               .value = {span, true}});
}

double tk_round_to_digits(double value, int length)
{
    char digits[TK_NUMBER_BYTES];
    snprintf(digits, sizeof digits, "%.*g", length, value);
    tk_parse_number(digits, digits + strlen(digits), &value);
    return value;
}

tk_term tk_term_of_double(tk_terms *terms, double value)
{
    enum { MAX_TYPED_DIGITS = 12, MAX_RECOVERED = 1000000 };
    tk_fraction fraction;
    char digits[TK_NUMBER_BYTES];
    if (!isfinite(value)) {
        tk_terms_refuse(terms, "exact algebra cannot take the constant %g", value);
        return TK_TERM_ZERO;
    }
    if (value < 0)
        return tk_term_negate(terms, tk_term_of_double(terms, -value));
    if (value <= MAX_RECOVERED && tk_fraction_recover(value, &fraction))
        return tk_term_fraction(terms, fraction.numerator, fraction.denominator);
    const tk_term nearest = tk_term_digits(terms, tk_spell_number(value, digits));
    return tk_round_to_digits(value, MAX_TYPED_DIGITS) == value
               ? nearest
               : tk_term_call(terms, TK_FORMULA_ROUNDED, nearest);
}

tk_term tk_term_unknown(tk_terms *terms, tk_unknown unknown)
{
    if (!TK_PUSH(terms->arena, terms->unknowns, terms->unknown_count, unknown))
        return TK_TERM_ZERO;
    const unsigned contents = unknown.coordinate.is_input ? TK_OF_INPUTS : TK_OF_PARAMETERS;
    return tk_term_store(
        terms, (tk_term_node){.op = TK_FORMULA_VARIABLE,
                              .a = (int)terms->unknown_count - 1,
                              .contents = contents | (unknown.is_count ? TK_OF_COUNTS : 0),
                              .is_positive = unknown.coordinate.range == TK_RANGE_POSITIVE,
                              .value = {unknown.span, true}});
}

tk_term tk_term_near(tk_terms *terms, const char *name, tk_term at, tk_range range,
                     tk_fraction prior, double room)
{
    const tk_enclosure offsets = {range == TK_RANGE_REAL ? -NEIGHBOURHOOD : 0, NEIGHBOURHOOD};
    const tk_coordinate coordinate = {.at = at, .prior = prior, .range = range, .room = room};
    return tk_term_unknown(
        terms,
        (tk_unknown){name, coordinate, .span = tk_enclose_sum(tk_term_span(terms, at), offsets)});
}

tk_term tk_term_free(tk_terms *terms, const char *name, tk_term at, tk_range range,
                     tk_fraction prior)
{
    const tk_coordinate coordinate = {
        .at = at, .prior = prior, .is_free = true, .range = range, .room = INFINITY};
    const tk_enclosure span = {range == TK_RANGE_REAL ? -INFINITY : 0, INFINITY};
    return tk_term_unknown(terms, (tk_unknown){name, coordinate, .span = span});
}
