#include "report/rlct/outline.h"

#include <math.h>

#include "report/grid.h"

/* Unlike tk_arena_printf, never NULL. */
TK_PRINTF(2, 3) static const char *phrase(tk_arena *arena, const char *format, ...)
{
    tk_text text = {0};
    va_list arguments;
    va_start(arguments, format);
    tk_text_vprintf(&text, format, arguments);
    va_end(arguments);
    return tk_text_keep(&text, arena);
}

const char *tk_plain(tk_arena *arena, const char *sentence)
{
    tk_text text = {0};
    for (; *sentence; sentence++)
        tk_text_append(&text, sentence, *sentence != '$');
    return tk_text_keep(&text, arena);
}

static void add(tk_rlct_outline *self, tk_passage passage)
{
    tk_passage *passages = tk_arena_grow(self->arena, self->passages, self->count, sizeof passage);
    if (passages) {
        self->passages = passages;
        passages[self->count++] = passage;
    }
}

static void add_paragraph(tk_rlct_outline *self, const char *text)
{
    add(self, (tk_passage){TK_PARAGRAPH, .text = text});
}

static void add_row(tk_rlct_outline *self, const char *label, const char *text)
{
    add(self, (tk_passage){TK_ROW, label, text, 0});
}

/* Such as "$λ = 1/2$, $m = 2$". */
static const char *phrase_bounds(tk_arena *arena, const tk_bounds *bounds)
{
    if (!bounds->lower)
        return "no zeros";
    if (bounds->multiplicity > 0)
        return phrase(arena, "$λ = %s$, $m = %d$", bounds->lower, bounds->multiplicity);
    if (tk_bounds_meet(bounds))
        return phrase(arena, "$λ = %s$, $m$ not known", bounds->lower);
    if (bounds->lower_value == 0)
        return bounds->upper ? phrase(arena, "$λ <= %s$", bounds->upper) : "not known";
    return bounds->upper ? phrase(arena, "$%s <= λ <= %s$", bounds->lower, bounds->upper)
                         : phrase(arena, "$λ >= %s$", bounds->lower);
}

static const char *bracketed(tk_arena *arena, const char *number)
{
    return strpbrk(number, "/-") ? phrase(arena, "(%s)", number) : number;
}

static const char *power(tk_arena *arena, const char *base, const char *exponent)
{
    return strcmp(exponent, "1") == 0 ? base
                                      : phrase(arena, "%s^%s", base, bracketed(arena, exponent));
}

/* "*(base)^count", or less where the count is 0 or 1. */
static const char *times_power(tk_arena *arena, const char *base, int count)
{
    return count == 0 ? "" : phrase(arena, count == 1 ? "*(%s)" : "*(%s)^%d", base, count);
}

static const char *multiple(tk_arena *arena, const char *number, const char *what)
{
    return strcmp(number, "1") == 0 ? what : phrase(arena, "%s*%s", bracketed(arena, number), what);
}

bool tk_phrase_normal_form(tk_arena *arena, const tk_threshold *threshold, const char **k,
                           const char **prior)
{
    tk_text top = {0}, weight = {0};
    for (int j = 0; threshold->divisors && j < threshold->value.multiplicity; j++) {
        const tk_divisor *divisor = &threshold->divisors[j];
        const char *u = threshold->value.multiplicity > 1 ? phrase(arena, "u%d", j + 1) : "u";
        tk_text_printf(&top, "%s%s", j > 0 ? "*" : "", power(arena, u, divisor->order));
        if (strcmp(divisor->exponent, "0") != 0)
            tk_text_printf(&weight, "%s%s", weight.length ? "*" : "",
                           power(arena, phrase(arena, "|%s|", u), divisor->exponent));
    }
    tk_text_printf(&weight, "%s", weight.length ? "" : "1");
    *k = tk_text_keep(&top, arena);
    *prior = tk_text_keep(&weight, arena);
    return threshold->divisors != NULL;
}

static void add_answer(tk_rlct_outline *self, const tk_bounds *value)
{
    const char *rounded = tk_bounds_meet(value)
                              ? phrase(self->arena, "%s; $λ$ is %.6g",
                                       value->multiplicity ? "exact" : "proved", value->lower_value)
                              : phrase(self->arena, "proved bounds: %.6g to %.6g",
                                       value->lower_value, value->upper_value);
    add_paragraph(self,
                  phrase(self->arena, "%s  (%s)", phrase_bounds(self->arena, value), rounded));
}

static void add_asymptotics(tk_rlct_outline *self, const tk_bounds *value)
{
    tk_arena *arena = self->arena;
    const char *lambda = value->upper;
    const int m = value->multiplicity;
    add_row(self, "zeta function",
            phrase(arena, "largest pole at $z = -%s$, of order %d", lambda, m));
    add_row(self, "state density",
            phrase(arena, "$v(t) ~ c*t^(%s - 1)%s$", lambda, times_power(arena, "-log t", m - 1)));
    add_row(self, "partition function",
            phrase(arena, "$Z(n) ~ c*Γ(%s)*n^(-%s)%s$", lambda, lambda,
                   times_power(arena, "log n", m - 1)));
}

/* These hold for the least pair over all the zeros. */
static void add_expansions(tk_rlct_outline *self, const tk_bounds *value)
{
    tk_arena *arena = self->arena;
    const char *lambda = value->upper;
    const int m = value->multiplicity;
    const char *log_log =
        m <= 1 ? ""
               : phrase(arena, " - %s", multiple(arena, phrase(arena, "%d", m - 1), "log log n"));
    add_row(self, "free energy",
            phrase(arena, "$F %s n*L_n + %s%s + O_p(1)$",
                   m > 0 ? "=" : "<=", multiple(arena, lambda, "log n"), log_log));
    add_row(self, "generalisation error",
            phrase(arena, "$E[G] - L_0 %s %s/n + o(1/n)$",
                   tk_bounds_meet(value) ? "=" : "<=", bracketed(arena, lambda)));
}

static void add_consequences(tk_rlct_outline *self, const tokui_rlct_result *result)
{
    const tk_bounds *value = &result->threshold.value;
    if (!value->upper || value->upper_value == 0)
        return;
    if (value->multiplicity > 0)
        add_asymptotics(self, value);
    if (result->is_of_model && !result->is_global) {
        add_paragraph(self, "This is local, and so an upper bound. The model's own coefficient is "
                            "the least over all the parameters that give this truth, which "
                            "--global finds.");
        return;
    }
    if (!result->is_global)
        add_paragraph(self,
                      "Only if no other zero of $K$ has a smaller value, which --global checks:");
    add_expansions(self, value);
}

typedef enum transform { ZETA, DENSITY, PARTITION } transform;

static const char *pole_term(tk_arena *arena, const tk_pole *pole, transform kind)
{
    const char *size = pole->coefficient + (pole->coefficient[0] == '-');
    if (kind == ZETA)
        return phrase(arena, "%s/%s", bracketed(arena, size),
                      power(arena, phrase(arena, "(z + %s)", pole->lambda),
                            phrase(arena, "%d", pole->order)));
    if (kind == PARTITION)
        return multiple(arena, size, phrase(arena, "I_%d(%s)", pole->order, pole->lambda));
    return multiple(arena, size,
                    phrase(arena, "t^(%s - 1)%s%s", pole->lambda,
                           times_power(arena, "-log t", pole->order - 1),
                           pole->order > 2 ? phrase(arena, "/%d!", pole->order - 1) : ""));
}

static void add_exact_functions(tk_rlct_outline *self, const tk_threshold *found)
{
    static const char *const names[] = {"$ζ(z)$", "$v(t)$", "$Z(n)$"};
    add_paragraph(self, "On the unit cube, with every pole:");
    for (transform kind = ZETA; kind <= PARTITION; kind++) {
        tk_text sum = {0};
        for (size_t i = 0; i < found->pole_count; i++)
            tk_text_printf(&sum, "%s%s",
                           found->poles[i].coefficient[0] == '-' ? " - "
                           : i > 0                               ? " + "
                                                                 : " ",
                           pole_term(self->arena, &found->poles[i], kind));
        add_row(self, names[kind],
                phrase(self->arena, "$=%s$%s", tk_text_keep(&sum, self->arena),
                       kind == DENSITY ? ", for $0 < t < 1$" : ""));
    }
    add_row(
        self, "$I_r(a)$",
        "$= (-d/da)^(r - 1) (γ(a, n)/n^a)/(r - 1)!$, with $γ$ the lower incomplete gamma function");
}

static const char *with_error(tk_arena *arena, tk_estimate estimate)
{
    const tk_cell cell = tk_cell_of(arena, estimate.value, estimate.mcse, 3);
    return phrase(arena, "%s%s%s", cell.value ? cell.value : "", cell.error ? " ± " : "",
                  cell.error ? cell.error : "");
}

static void add_numeric(tk_rlct_outline *self, const tk_slope *found)
{
    tk_arena *arena = self->arena;
    if (!isfinite(found->lambda.value))
        return;
    add_paragraph(
        self,
        phrase(arena,
               "By sampling, within %g of the point in each variable, for $n$ from %.2g to %.2g:",
               found->radius, found->first_n, found->last_n));
    add_row(self, "slope of $-log Z$",
            phrase(arena, "$%s$ against $log n$, from %.2g on", with_error(arena, found->slope),
                   found->middle_n));
    add_row(self, "estimate of $λ$",
            phrase(arena, "$%s$, extrapolated in $1/log n$; the error allows for that",
                   with_error(arena, (tk_estimate){found->lambda.value, found->error, NAN})));
}

static void add_derivation(tk_rlct_outline *self, const tk_threshold *found)
{
    tk_arena *arena = self->arena;
    const char *k = NULL, *prior = NULL;
    add_paragraph(
        self,
        "Derivation. Each formula for $K$ holds within constant factors, and a new coordinate "
        "keeps the old one's name. A case with only a lower bound cannot beat one before it.");
    for (size_t i = 0; i < found->step_count; i++) {
        const tk_proof_step *step = &found->steps[i];
        add(self, (tk_passage){TK_STEP, step->rule,
                               step->is_case ? phrase(arena, "%s  $=>$  %s", step->text,
                                                      phrase_bounds(arena, &step->value))
                                             : step->text,
                               step->depth});
    }
    if (found->steps_cut)
        add_paragraph(self, "The deeper steps of the later cases are left out.");
    if (!tk_phrase_normal_form(arena, found, &k, &prior))
        return;
    add_paragraph(
        self,
        "The deciding chart, up to units, at a generic point where its deciding divisors meet:");
    add_row(self, "$K$", phrase(arena, "$%s$", k));
    add_row(self, "prior and Jacobian", phrase(arena, "$%s$", prior));
}

static void add_entries(tk_rlct_outline *self, const tokui_rlct_result *result)
{
    for (size_t i = 0; i < result->entry_count; i++) {
        const tk_catalogue_entry *entry = &result->entries[i];
        add_row(self, entry->name,
                phrase(self->arena, "%s  (%s)", phrase_bounds(self->arena, &entry->value),
                       entry->source));
    }
}

/* Appends the values of one name, as --at takes them. Returns how many elements it has. */
static size_t write_values(const tk_named_value *first, size_t most, tk_text *text)
{
    const size_t stem = strcspn(first->name, "[");
    size_t count = 1;
    bool are_equal = true;
    for (; count < most && first->name[stem] &&
           strncmp(first->name, first[count].name, stem + 1) == 0;
         count++)
        are_equal &= strcmp(first->value, first[count].value) == 0;
    tk_text_printf(text, "$%.*s=%s", (int)stem, first->name, are_equal ? first->value : "[");
    for (size_t k = 0; k < count && !are_equal; k++)
        tk_text_printf(text, "%s%s", first[k].value, k + 1 < count ? ", " : "]");
    tk_text_printf(text, "$");
    return count;
}

static void add_point(tk_rlct_outline *self, const tokui_rlct_result *result)
{
    tk_text values = {0};
    for (size_t v = 0; v < result->point_count;) {
        const tk_named_value *own = &result->point[v];
        tk_text_printf(&values, "%s", v ? ", " : "");
        if (result->is_of_model) {
            v += write_values(own, result->point_count - v, &values);
        } else {
            tk_text_printf(&values, "$%s=%s$", own->name, own->value);
            v++;
        }
    }
    add_paragraph(self, phrase(self->arena, "%s is reached at %s%s.",
                               result->threshold.value.multiplicity ? "It" : "The upper bound",
                               tk_text_keep(&values, self->arena),
                               result->is_point_rounded ? ", where the decimals are rounded" : ""));
}

void tk_outline_result(const tokui_rlct_result *result, bool explain, tk_rlct_outline *outline)
{
    const tk_threshold *found = &result->threshold;
    add_paragraph(outline, result->subject);
    if (result->entry_count > 1) {
        add_entries(outline, result);
        return;
    }
    add_answer(outline, &found->value);
    add_consequences(outline, result);
    if (result->point)
        add_point(outline, result);
    if (result->entry_count == 1)
        add_paragraph(outline, phrase(outline->arena, "Source: %s.", result->entries[0].source));
    if (found->may_be_negative)
        add_paragraph(outline, "That $K >= 0$ was not checked: this is the threshold of $|K|$.");
    if (found->series)
        add_paragraph(outline, found->series);
    if (found->pole_count > 0)
        add_exact_functions(outline, found);
    if (result->has_slope)
        add_numeric(outline, &result->numeric);
    if (explain && found->step_count > 0)
        add_derivation(outline, found);
}
