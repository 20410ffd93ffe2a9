/* An axis: from the data's units to pixels, and its ticks. */
#ifndef TK_REPORT_FIGURE_SCALE_H
#define TK_REPORT_FIGURE_SCALE_H

#include "report/figure/figure.h"

enum { TK_MAX_TICKS = 16 };

typedef struct tk_tick {
    double value;
    const char *name; /* or NULL, and then `number` is its label */
    char number[32];
} tk_tick;

typedef struct tk_scale {
    bool is_log;
    double low, high; /* logarithms, on a log axis */
    double from, to;  /* their pixels, for the caller to set */
    size_t tick_count;
    tk_tick ticks[TK_MAX_TICKS];
} tk_scale;

/* Covers the marks of `count` panels, with about `ticks` round ticks. */
tk_scale tk_scale_of(const tk_panel *panel, size_t count, bool vertical, size_t ticks);

/* NaN for a value that the axis cannot show. */
double tk_scale_pixel(const tk_scale *scale, double value);

static inline const char *tk_tick_label(const tk_tick *tick)
{
    return tick->name ? tick->name : tick->number;
}

#endif
