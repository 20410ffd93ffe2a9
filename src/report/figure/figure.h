/* Figures as panels of marks in the data's own units. Check the arena before drawing one. */
#ifndef TK_REPORT_FIGURE_H
#define TK_REPORT_FIGURE_H

#include "base/arena.h"
#include "base/text.h"

enum { TK_STYLES = 8, TK_MAX_MARKS = 12, TK_MAX_PANELS = 18, TK_MAX_FIGURES = 16 };

/* Styles from 0 each have a colour, a marker and a dash, so that no reader needs the colour. */
enum { TK_STYLE_DATA = -1, TK_STYLE_GUIDE = -2 };

typedef enum tk_mark_kind {
    TK_MARK_SERIES, /* markers joined by a line, with error bars */
    TK_MARK_GROUP,  /* the same without the line */
    TK_MARK_POINTS, /* the same, never moved aside for others at its x */
    TK_MARK_DOTS,   /* many small points, with faint bars */
    TK_MARK_LINE,
    TK_MARK_TRACE,      /* a thin line */
    TK_MARK_BAND,       /* from low to high */
    TK_MARK_BARS,       /* a histogram, by the bins' evenly spaced centres */
    TK_MARK_HORIZONTAL, /* a line across the panel at the first y */
    TK_MARK_VERTICAL    /* a line up the panel at the first x */
} tk_mark_kind;

/* What is not finite is left out. */
typedef struct tk_point {
    double x, y, low, high;
} tk_point;

typedef struct tk_mark {
    tk_mark_kind kind;
    int style;
    const char *label; /* for the legend, or NULL */
    size_t count;
    tk_point *points;
} tk_mark;

typedef struct tk_axis_spec {
    const char *title;
    bool is_log, is_whole;
    size_t count;              /* of the places to put ticks at; 0 for round numbers */
    const double *places;      /* in the data's units */
    const char *const *labels; /* one a place; NULL for the numbers themselves */
} tk_axis_spec;

typedef struct tk_panel {
    const char *title;
    tk_axis_spec x, y;
    size_t count;
    tk_mark marks[TK_MAX_MARKS];
} tk_panel;

/* Panels with vertical scales of their own, with one for all, as low strips, or as low strips of
 * the full width. */
typedef enum tk_figure_layout {
    TK_OWN_SCALES,
    TK_ONE_SCALE,
    TK_STRIPS,
    TK_STACKED,
    TK_STACKED_ON_ONE_SCALE
} tk_figure_layout;

typedef struct tk_figure {
    const char *name; /* fit for a file */
    const char *title, *caption;
    tk_figure_layout layout;
    size_t count;
    tk_panel panels[TK_MAX_PANELS];
} tk_figure;

/* Starts as {.arena}. */
typedef struct tk_gallery {
    tk_arena *arena;
    size_t count;
    tk_figure *figures[TK_MAX_FIGURES];
} tk_gallery;

/* Each of these takes NULL for its parent, and gives NULL when there is no room or memory. Marks
 * without a finite point, panels without such marks, and figures without such panels never show. */
tk_figure *tk_figure_add(tk_gallery *gallery, const char *name, tk_figure_layout layout,
                         const char *title, const char *caption);
tk_panel *tk_panel_add(tk_figure *figure, const char *title, tk_axis_spec x, tk_axis_spec y);

/* Returns the mark's points, all NaN, to fill in. */
tk_point *tk_mark_add(tk_arena *arena, tk_panel *panel, tk_mark mark);

/* A horizontal or a vertical line. */
void tk_rule_add(tk_arena *arena, tk_panel *panel, tk_mark_kind kind, double at, const char *label);

/* With bars of two errors each way. */
static inline tk_point tk_point_of(double x, double y, double error)
{
    return (tk_point){x, y, y - 2 * error, y + 2 * error};
}

bool tk_point_shows(const tk_panel *panel, const tk_mark *mark, const tk_point *point);

/* Drops what never shows. False if nothing is left. */
bool tk_figure_prune(tk_figure *figure);

/* Appends a figure that has been pruned, as one <svg> element. */
void tk_figure_write(const tk_figure *figure, tk_text *text);

#endif
