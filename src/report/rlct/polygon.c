/* The Newton polygon of K. The ray along the prior's exponents plus one enters it at that vector
 * over the Newton bound. Variables' names are letters, digits and brackets, so need no escaping. */
#include <math.h>
#include <stdlib.h>

#include "report/rlct/formats.h"

enum { LEFT = 60, TOP = 64, SIDE = 400, WIDTH = LEFT + SIDE + 30, HEIGHT = TOP + SIDE + 56 };

typedef struct canvas {
    tk_text *text;
    double reach[2]; /* of the axes */
} canvas;

static double across(const canvas *self, double x)
{
    return LEFT + SIDE * x / self->reach[0];
}

static double down(const canvas *self, double y)
{
    return TOP + SIDE * (1 - y / self->reach[1]);
}

static int by_position(const void *a, const void *b)
{
    const int *left = a, *right = b;
    return left[0] != right[0] ? left[0] - right[0] : left[1] - right[1];
}

/* Keeps the polygon's vertices, from the top left down (Andrew 1979). Returns their number. */
static size_t lower_hull(int (*points)[2], size_t count)
{
    qsort(points, count, sizeof *points, by_position);
    size_t kept = 1;
    for (size_t i = 1; i < count; i++) {
        const int64_t x = points[i][0], y = points[i][1];
        if (y >= points[kept - 1][1])
            continue;
        while (kept > 1 &&
               (points[kept - 1][0] - points[kept - 2][0]) * (y - points[kept - 2][1]) <=
                   (points[kept - 1][1] - points[kept - 2][1]) * (x - points[kept - 2][0]))
            kept--;
        points[kept][0] = (int)x;
        points[kept++][1] = (int)y;
    }
    return kept;
}

static void draw_line(const canvas *self, double x0, double y0, double x1, double y1,
                      const char *style)
{
    tk_text_printf(self->text, "<path d=\"M%.1f %.1fL%.1f %.1f\" %s/>\n", across(self, x0),
                   down(self, y0), across(self, x1), down(self, y1), style);
}

static void draw_label(const canvas *self, double x, double y, const char *style, const char *label)
{
    tk_text_printf(self->text, "<text x=\"%.1f\" y=\"%.1f\" %s>%s</text>\n", x, y, style,
                   label ? label : "");
}

static int tick_step(double reach)
{
    int step = 1;
    for (int i = 0; reach / step > 13; i++)
        step = i % 3 == 1 ? step * 5 / 2 : step * 2;
    return step;
}

static void draw_axes(const canvas *self, tk_arena *arena, const char *const *names)
{
    for (int x = 0; x <= self->reach[0]; x += tick_step(self->reach[0])) {
        draw_line(self, x, 0, x, self->reach[1], x ? "stroke=\"#e2e2e2\"" : "stroke=\"#444\"");
        draw_label(self, across(self, x), TOP + SIDE + 20, "text-anchor=\"middle\"",
                   tk_arena_printf(arena, "%d", x));
    }
    for (int y = 0; y <= self->reach[1]; y += tick_step(self->reach[1])) {
        draw_line(self, 0, y, self->reach[0], y, y ? "stroke=\"#e2e2e2\"" : "stroke=\"#444\"");
        draw_label(self, LEFT - 10, down(self, y) + 4, "text-anchor=\"end\"",
                   tk_arena_printf(arena, "%d", y));
    }
    draw_label(self, LEFT + SIDE / 2.0, HEIGHT - 12, "text-anchor=\"middle\"",
               tk_arena_printf(arena, "exponent of %s", names[0]));
    draw_label(self, -TOP - SIDE / 2.0, 18, "text-anchor=\"middle\" transform=\"rotate(-90)\"",
               tk_arena_printf(arena, "exponent of %s", names[1]));
}

static void draw_polygon(const canvas *self, int (*hull)[2], size_t count)
{
    for (int outline = 0; outline < 2; outline++) {
        tk_text_printf(self->text, "<path d=\"M%.1f %d", across(self, hull[0][0]), TOP);
        for (size_t i = 0; i < count; i++)
            tk_text_printf(self->text, "L%.1f %.1f", across(self, hull[i][0]),
                           down(self, hull[i][1]));
        tk_text_printf(self->text, "H%d", LEFT + SIDE);
        if (outline)
            tk_text_printf(self->text,
                           "\" fill=\"none\" stroke=\"#0072b2\" stroke-width=\"2.5\"/>\n");
        else
            tk_text_printf(self->text, "V%dZ\" fill=\"#0072b2\" fill-opacity=\"0.12\"/>\n", TOP);
    }
}

static void draw_ray(const canvas *self, tk_arena *arena, const tokui_rlct_result *result)
{
    const tk_threshold *found = &result->threshold;
    const double x = found->newton_entry[0], y = found->newton_entry[1];
    const double stretch = fmin(self->reach[0] / x, self->reach[1] / y);
    draw_line(self, 0, 0, x * stretch, y * stretch,
              "stroke=\"#d55e00\" stroke-width=\"1.5\" stroke-dasharray=\"6 4\"");
    tk_text_printf(self->text,
                   "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"8\" fill=\"none\" stroke=\"#d55e00\" "
                   "stroke-width=\"2\"/>\n",
                   across(self, x), down(self, y));
    const tk_bounds *value = &found->value;
    const char *verdict = !tk_bounds_meet(value) ? ""
                          : strcmp(value->lower, found->newton_bound) == 0
                              ? ", which is exact"
                              : tk_arena_printf(arena, "; the true λ is %s", value->lower);
    draw_label(self, LEFT, 24, "font-size=\"16\" font-weight=\"bold\"", "Newton polygon of K");
    draw_label(self, LEFT, 46, "",
               tk_arena_printf(arena, "The dashed ray gives λ ≤ %s%s.", found->newton_bound,
                               verdict ? verdict : ""));
}

void tk_write_polygon(const tokui_rlct_result *result, tk_arena *arena, tk_text *text)
{
    const tk_threshold *found = &result->threshold;
    int(*hull)[2] = tk_arena_copy(arena, found->exponents, found->exponent_count, sizeof *hull);
    if (!hull)
        return;
    canvas self = {text, {found->newton_entry[0], found->newton_entry[1]}};
    for (int axis = 0; axis < 2; axis++) {
        int highest = 0; /* GCC 12 for arm64 crashes on a running fmax of integers */
        for (size_t i = 0; i < found->exponent_count; i++)
            highest = found->exponents[i][axis] > highest ? found->exponents[i][axis] : highest;
        self.reach[axis] = ceil(fmin(fmax(self.reach[axis], highest), 1e8) * 1.08) + 0.5;
    }
    tk_text_printf(text,
                   "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
                   "viewBox=\"0 0 %d %d\" role=\"img\" "
                   "font-family=\"sans-serif\" font-size=\"13\" fill=\"#222\">\n<title>Newton "
                   "polygon of K</title>\n"
                   "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
                   WIDTH, HEIGHT, WIDTH, HEIGHT);
    draw_axes(&self, arena, result->problem.formulas.names);
    draw_polygon(&self, hull, lower_hull(hull, found->exponent_count));
    draw_ray(&self, arena, result);
    for (size_t i = 0; i < found->exponent_count; i++)
        tk_text_printf(text,
                       "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"4\"><title>%d, %d</title></circle>\n",
                       across(&self, found->exponents[i][0]), down(&self, found->exponents[i][1]),
                       found->exponents[i][0], found->exponents[i][1]);
    tk_text_printf(text, "</svg>\n");
}
