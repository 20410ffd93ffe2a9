#include "report/figure/scale.h"

#include <math.h>
#include <stdio.h>

static double place_of(const tk_scale *scale, double value)
{
    const double place = !scale->is_log ? value : value > 0 ? log10(value) : NAN;
    return fabs(place) < 1e300 ? place : NAN;
}

double tk_scale_pixel(const tk_scale *scale, double value)
{
    return scale->from + (scale->to - scale->from) *
                             ((place_of(scale, value) - scale->low) / (scale->high - scale->low));
}

static void cover(tk_scale *scale, double value)
{
    scale->low = fmin(scale->low, place_of(scale, value));
    scale->high = fmax(scale->high, place_of(scale, value));
}

/* Returns whether the axis stands on zero. */
static bool cover_mark(tk_scale *scale, const tk_panel *panel, const tk_mark *mark, bool vertical)
{
    const bool is_bars = mark->kind == TK_MARK_BARS;
    const double half =
        is_bars && mark->count > 1 ? (mark->points[1].x - mark->points[0].x) / 2 : 0;
    for (const tk_point *p = mark->points; p < mark->points + mark->count; p++) {
        const double values[2][3] = {{p->x - half, p->x + half, NAN}, {p->y, p->low, p->high}};
        for (size_t v = 0; v < 3 && tk_point_shows(panel, mark, p); v++)
            cover(scale, values[vertical][v]);
    }
    if (is_bars && vertical)
        cover(scale, 0);
    return is_bars && vertical;
}

static void add_tick(tk_scale *scale, double value, int digits, const char *name)
{
    const double place = place_of(scale, value);
    if (scale->tick_count == TK_MAX_TICKS || !(place >= scale->low && place <= scale->high))
        return;
    tk_tick *tick = &scale->ticks[scale->tick_count++];
    *tick = (tk_tick){.value = value, .name = name};
    snprintf(tick->number, sizeof tick->number, "%.*g", digits, value == 0 ? 0 : value);
}

/* Multiples of 1, 2 or 5 times a power of ten. */
static void add_round_ticks(tk_scale *scale, double low, double high, size_t wanted, bool is_whole)
{
    const double rough = fmax((high - low) / (double)wanted, is_whole);
    const double power = pow(10, floor(log10(rough))), lead = rough / power;
    const double step = power * (lead < 1.5 ? 1 : lead < 3.2 ? 2 : lead < 7 ? 5 : 10);
    const double digits = ceil(log10(fmax(fabs(low), fabs(high)) / power)) + 1;
    for (int i = 0; i < TK_MAX_TICKS; i++)
        add_tick(scale, (ceil(low / step) + i) * step, (int)fmin(fmax(digits, 6), 16), NULL);
}

static void add_log_ticks(tk_scale *scale, size_t wanted)
{
    const double decades = scale->high - scale->low;
    if (decades < 1) {
        add_round_ticks(scale, pow(10, scale->low), pow(10, scale->high), wanted, false);
        return;
    }
    const int stride = (int)ceil(decades / (double)wanted);
    for (int power = (int)floor(scale->low); power <= scale->high; power++) {
        if (power % stride == 0)
            add_tick(scale, pow(10, power), 6, NULL);
        if (decades < 2.2) {
            add_tick(scale, 2 * pow(10, power), 6, NULL);
            add_tick(scale, 5 * pow(10, power), 6, NULL);
        }
    }
}

tk_scale tk_scale_of(const tk_panel *panel, size_t count, bool vertical, size_t ticks)
{
    const tk_axis_spec *axis = vertical ? &panel->y : &panel->x;
    tk_scale scale = {.is_log = axis->is_log, .low = INFINITY, .high = -INFINITY};
    bool on_zero = false;
    for (size_t p = 0; p < count; p++)
        for (size_t m = 0; m < panel[p].count; m++)
            on_zero |= cover_mark(&scale, &panel[p], &panel[p].marks[m], vertical);
    for (size_t t = 0; t < axis->count; t++)
        cover(&scale, axis->places[t]);
    if (!(scale.low <= scale.high))
        scale.low = scale.high = 0;
    const double size = fmax(fabs(scale.low), fabs(scale.high)), span = scale.high - scale.low;
    const double margin = axis->labels          ? 0.5
                          : span > 1e-13 * size ? span * (axis->count ? 0.08 : 0.04)
                          : size > 0            ? size / 10
                                                : 1;
    scale.low -= on_zero ? 0 : margin;
    scale.high += margin;
    for (size_t t = 0; t < axis->count; t += (axis->count - 1) / TK_MAX_TICKS + 1)
        add_tick(&scale, axis->places[t], 7, axis->labels ? axis->labels[t] : NULL);
    if (axis->count == 0 && axis->is_log)
        add_log_ticks(&scale, ticks);
    else if (axis->count == 0)
        add_round_ticks(&scale, scale.low, scale.high, ticks, axis->is_whole);
    return scale;
}
