#include "report/figure/marks.h"

#include <math.h>

typedef struct style {
    const char *colour, *dash;
    const char *marker; /* a path from the point's centre */
} style;

#define CIRCLE "m-3.4 0a3.4 3.4 0 1 0 6.8 0a3.4 3.4 0 1 0-6.8 0"

#define SMALL_CIRCLE "m-2.2 0a2.2 2.2 0 1 0 4.4 0a2.2 2.2 0 1 0-4.4 0"

enum { FEW_DOTS = 30 };

/* The two neutral styles, then Okabe and Ito's colours, with Tol's wine for their pale yellow. */
static const style STYLES[2 + TK_STYLES] = {
    {"#222222", "5 4", CIRCLE},
    {"#6b7280", "none", CIRCLE},
    {"#0072b2", "none", CIRCLE},
    {"#d55e00", "7 2", "m-3-3h6v6h-6z"},
    {"#009e73", "2 2", "m0-4.2l4 7.2h-8z"},
    {"#cc79a7", "7 2 2 2", "m0-4.3l4.3 4.3l-4.3 4.3l-4.3-4.3z"},
    {"#e69f00", "4 2", "m0 4.2l4-7.2h-8z"},
    {"#56b4e9", "11 3", "m-1.3-4h2.6v2.7h2.7v2.6h-2.7v2.7h-2.6v-2.7h-2.7v-2.6h2.7z"},
    {"#882255", "1 3", "m4.2 0l-7.2 4v-8z"},
    {"#000000", "7 2 2 2 2 2", "m-4.2 0l7.2 4v-8z"}};

typedef struct pen {
    const tk_mark *mark;
    const style *style;
    const tk_scale *x, *y;
    double shift;
    tk_text *text;
} pen;

/* In pixels. An end that a log axis cannot show runs to its foot. */
static bool locate(const pen *self, size_t i, tk_point *at)
{
    const tk_point *p = &self->mark->points[i];
    const double low = tk_scale_pixel(self->y, p->low);
    *at = (tk_point){tk_scale_pixel(self->x, p->x) + self->shift, tk_scale_pixel(self->y, p->y),
                     isnan(low) && !isnan(p->low) ? self->y->from : low,
                     tk_scale_pixel(self->y, p->high)};
    return !isnan(at->x + at->y);
}

static void stroke(const pen *self, double width, const char *dash, double opacity)
{
    tk_text_printf(self->text,
                   "\" fill=\"none\" stroke=\"%s\" stroke-width=\"%g\" stroke-dasharray=\"%s\" "
                   "stroke-opacity=\"%g\" stroke-linejoin=\"round\"/>\n",
                   self->style->colour, width, dash, opacity);
}

static void fill(const pen *self, double opacity)
{
    tk_text_printf(self->text, "\" fill=\"%s\" fill-opacity=\"%g\"/>\n", self->style->colour,
                   opacity);
}

static void write_line(const pen *self, double width, const char *dash, double opacity)
{
    tk_point at;
    bool drawing = false;
    tk_text_printf(self->text, "<path d=\"");
    for (size_t i = 0; i < self->mark->count; i++) {
        const bool there = locate(self, i, &at);
        if (there)
            tk_text_printf(self->text, "%c%.1f %.1f", drawing ? 'L' : 'M', at.x, at.y);
        drawing = there;
    }
    stroke(self, width, dash, opacity);
}

static void write_points(const pen *self, const char *marker, double opacity)
{
    tk_point at;
    tk_text_printf(self->text, "<path d=\"M0 0");
    for (size_t i = 0; i < self->mark->count; i++)
        if (locate(self, i, &at) && at.low - at.high > 0)
            tk_text_printf(self->text, "M%.1f %.1fV%.1f", at.x, at.low, at.high);
    stroke(self, 1.3, "none", opacity * opacity);
    tk_text_printf(self->text, "<path d=\"");
    for (size_t i = 0; i < self->mark->count; i++)
        if (locate(self, i, &at))
            tk_text_printf(self->text, "M%.1f %.1f%s", at.x, at.y, marker);
    fill(self, opacity);
}

static void write_band(const pen *self)
{
    const size_t count = self->mark->count;
    tk_point at;
    char verb = 'M';
    tk_text_printf(self->text, "<path d=\"");
    for (size_t i = 0; i < 2 * count; i++)
        if (locate(self, i < count ? i : 2 * count - 1 - i, &at) && !isnan(at.low + at.high)) {
            tk_text_printf(self->text, "%c%.1f %.1f", verb, at.x, i < count ? at.low : at.high);
            verb = 'L';
        }
    fill(self, 0.2);
}

static void write_bars(const pen *self)
{
    tk_point at, next;
    const bool several = self->mark->count > 1 && locate(self, 0, &at) && locate(self, 1, &next);
    const double width = several ? fmax(next.x - at.x - 1, 0.5) : 20;
    tk_text_printf(self->text, "<path d=\"");
    for (size_t i = 0; i < self->mark->count; i++)
        if (locate(self, i, &at))
            tk_text_printf(self->text, "M%.1f %.1fh%.1fV%.1fh%.1fz", at.x - width / 2, at.y, width,
                           self->y->from, -width);
    fill(self, 0.35);
}

static void write_rule(const pen *self)
{
    const tk_point *p = self->mark->points;
    if (self->mark->kind == TK_MARK_HORIZONTAL)
        tk_text_printf(self->text, "<path d=\"M%.1f %.1fH%.1f", self->x->from,
                       tk_scale_pixel(self->y, p->y), self->x->to);
    else
        tk_text_printf(self->text, "<path d=\"M%.1f %.1fV%.1f", tk_scale_pixel(self->x, p->x),
                       self->y->from, self->y->to);
    stroke(self, 1, self->style->dash, 0.8);
}

void tk_mark_write(const tk_mark *mark, const tk_scale *x, const tk_scale *y, double shift,
                   tk_text *text)
{
    const pen self = {mark, &STYLES[2 + mark->style % TK_STYLES], x, y, shift, text};
    switch (mark->kind) {
    case TK_MARK_SERIES:
        write_line(&self, 1.4, self.style->dash, 1);
        write_points(&self, self.style->marker, 1);
        break;
    case TK_MARK_GROUP:
    case TK_MARK_POINTS:
        write_points(&self, self.style->marker, 1);
        break;
    case TK_MARK_DOTS:
        write_points(&self, mark->count > FEW_DOTS ? SMALL_CIRCLE : CIRCLE, 0.75);
        break;
    case TK_MARK_LINE:
        write_line(&self, mark->style < 0 ? 1.3 : 1.9, self.style->dash, 1);
        break;
    case TK_MARK_TRACE:
        write_line(&self, 0.7, "none", 0.8);
        break;
    case TK_MARK_BAND:
        write_band(&self);
        break;
    case TK_MARK_BARS:
        write_bars(&self);
        break;
    default:
        write_rule(&self);
    }
}

void tk_swatch_write(const tk_mark *mark, double x, double y, double width, tk_text *text)
{
    const tk_scale across = {.high = 1, .from = x, .to = x + width};
    const tk_scale up = {.high = 1, .from = y + 5, .to = y - 5};
    tk_point ends[] = {{0, 0.5, 0, 1}, {1, 0.5, 0, 1}}, middle = {0.5, 0.5, NAN, NAN};
    const bool is_area = mark->kind == TK_MARK_BAND || mark->kind == TK_MARK_BARS;
    if (mark->kind == TK_MARK_SERIES || mark->kind > TK_MARK_DOTS)
        tk_mark_write(&(tk_mark){is_area                       ? TK_MARK_BAND
                                 : mark->kind == TK_MARK_TRACE ? TK_MARK_TRACE
                                                               : TK_MARK_LINE,
                                 mark->style, NULL, 2, ends},
                      &across, &up, 0, text);
    if (mark->kind <= TK_MARK_DOTS)
        tk_mark_write(&(tk_mark){mark->kind, mark->style, NULL, 1, &middle}, &across, &up, 0, text);
}
