/* Laying a figure out: its title, legend, panels and axes. */
#include <math.h>
#include <string.h>

#include "base/special.h"
#include "report/figure/marks.h"
#include "report/markup.h"

/* In pixels. No font is at hand to measure, so every column of text counts as LETTER. */
enum { WIDTH = 880, EDGE = 14, LINE = 18, LETTER = 7, SWATCH = 26, TALL = 230, LOW = 80 };
enum { MAX_TICK_WIDTH = 22, MAX_LABEL_WIDTH = 60 };

typedef struct box {
    double left, top, width, height;
} box;

static double width_of(const char *string, size_t most)
{
    return LETTER * (double)tk_min_size(tk_string_width(string), most);
}

/* The bytes of the longest start that fits in `most` columns. */
static size_t fitting(const char *string, size_t most)
{
    size_t length = tk_min_size(strlen(string), 4 * most);
    while (length > 0 &&
           ((string[length] & 0xC0) == 0x80 || tk_display_width(string, length) > most))
        length--;
    return length;
}

/* Text past `most` columns loses its middle, as names tend to differ at an end. */
static void write_text(tk_text *text, double x, double y, int angle, const char *attributes,
                       const char *string, size_t most)
{
    if (!string)
        return;
    tk_text_printf(text, "<text transform=\"translate(%.1f %.1f) rotate(%d)\" %s>", x, y, angle,
                   attributes);
    const size_t columns = tk_string_width(string);
    if (columns > most) {
        tk_markup_bytes(text, string, fitting(string, most / 3));
        string += fitting(string, columns - most + most / 3 + 1);
    }
    tk_markup(text, columns > most ? "…" : "", string, "</text>\n");
}

static double widest_tick(const tk_scale *scale)
{
    double widest = 0;
    for (size_t t = 0; t < scale->tick_count; t++)
        widest = fmax(widest, width_of(tk_tick_label(&scale->ticks[t]), MAX_TICK_WIDTH));
    return widest;
}

/* Returns the height that the labels take. Names that would collide slant; numbers thin out. */
static double write_x_ticks(const tk_scale *x, double foot, tk_text *text)
{
    const double widest = widest_tick(x);
    const bool slanted = x->tick_count > 0 && x->ticks->name &&
                         (widest + 6) * (double)x->tick_count > x->to - x->from;
    double taken = -INFINITY;
    for (const tk_tick *tick = x->ticks; tick < x->ticks + x->tick_count; tick++) {
        const double at = tk_scale_pixel(x, tick->value);
        const double half = width_of(tk_tick_label(tick), MAX_TICK_WIDTH) / 2;
        tk_text_printf(text, "<path d=\"M%.1f %.1fv4\" stroke=\"#555\"/>\n", at, foot);
        if (!slanted && at - half < taken + 3)
            continue;
        taken = at + half;
        write_text(text, at + (slanted ? 4 : 0), foot + (slanted ? 13 : 17), slanted ? -60 : 0,
                   slanted ? "text-anchor=\"end\"" : "text-anchor=\"middle\"", tk_tick_label(tick),
                   MAX_TICK_WIDTH);
    }
    return LINE + (slanted ? 0.85 * widest : 0);
}

static void write_y_ticks(const tk_scale *x, const tk_scale *y, tk_text *text)
{
    for (const tk_tick *tick = y->ticks; tick < y->ticks + y->tick_count; tick++) {
        const double at = tk_scale_pixel(y, tick->value);
        tk_text_printf(text, "<path d=\"M%.1f %.1fH%.1f\" stroke=\"#e5e7eb\"/>\n", x->from, at,
                       x->to);
        write_text(text, x->from - 6, at + 4, 0, "text-anchor=\"end\"", tk_tick_label(tick),
                   MAX_TICK_WIDTH);
    }
}

static void write_marks(const tk_panel *panel, const tk_scale *x, const tk_scale *y, tk_text *text)
{
    double series_count = 0, place = 0;
    for (size_t m = 0; m < panel->count; m++)
        series_count += panel->marks[m].kind <= TK_MARK_GROUP && panel->x.count > 0;
    const double step =
        fmin(4, (x->to - x->from) / (double)(panel->x.count + 1) / 2 / (series_count + 1));
    for (const tk_mark *mark = panel->marks; mark < panel->marks + panel->count; mark++)
        tk_mark_write(mark, x, y,
                      mark->kind <= TK_MARK_GROUP && series_count > 0
                          ? step * (place++ - (series_count - 1) / 2)
                          : 0,
                      text);
}

/* `room.height` is that of the plot alone. Returns where the panel ends. */
static double write_panel(const tk_figure *figure, const tk_panel *panel, box room, tk_text *text)
{
    const bool shared = figure->layout == TK_ONE_SCALE || figure->layout == TK_STACKED_ON_ONE_SCALE;
    tk_scale x = tk_scale_of(panel, 1, false, (size_t)(room.width / 90) + 1);
    tk_scale y = tk_scale_of(shared ? figure->panels : panel, shared ? figure->count : 1, true,
                             room.height > LOW ? 5 : 3);
    x.from = room.left + (panel->y.title ? LINE : 0) + fmax(widest_tick(&y), 4 * LETTER) + 10;
    x.to = room.left + room.width - EDGE;
    y.to = room.top + (panel->title ? LINE + 6 : 6);
    y.from = y.to + room.height;
    const size_t columns = (size_t)((x.to - x.from) / LETTER);
    write_text(text, x.from, room.top + 14, 0, "font-weight=\"600\"", panel->title, columns);
    write_text(text, room.left + 10, y.to + room.height / 2, -90, "text-anchor=\"middle\"",
               panel->y.title, (size_t)(room.height / 6));
    write_y_ticks(&x, &y, text);
    write_marks(panel, &x, &y, text);
    tk_text_printf(text, "<path d=\"M%.1f %.1fH%.1f\" stroke=\"#555\"/>\n", x.from, y.from, x.to);
    const double foot = y.from + write_x_ticks(&x, y.from, text) + (panel->x.title ? LINE : 0);
    write_text(text, (x.from + x.to) / 2, foot - 1, 0, "text-anchor=\"middle\"", panel->x.title,
               columns);
    return foot + 10;
}

/* Whether no earlier mark has the same label. */
static bool is_first(const tk_figure *figure, const tk_mark *mark)
{
    for (const tk_panel *panel = figure->panels;; panel++)
        for (const tk_mark *other = panel->marks; other < panel->marks + panel->count; other++)
            if (other->label && strcmp(other->label, mark->label) == 0)
                return other == mark;
}

/* Returns where the legend ends. */
static double write_legend(const tk_figure *figure, double top, tk_text *text)
{
    double left = WIDTH;
    for (const tk_panel *panel = figure->panels; panel < figure->panels + figure->count; panel++)
        for (const tk_mark *mark = panel->marks; mark < panel->marks + panel->count; mark++) {
            if (!mark->label || !is_first(figure, mark))
                continue;
            const double width = SWATCH + 6 + width_of(mark->label, MAX_LABEL_WIDTH);
            if (left + width > WIDTH - EDGE) {
                left = EDGE;
                top += LINE;
            }
            tk_swatch_write(mark, left, top - 8, SWATCH, text);
            write_text(text, left + SWATCH + 6, top - 4, 0, "", mark->label, MAX_LABEL_WIDTH);
            left += width + EDGE;
        }
    return top + 6;
}

void tk_figure_write(const tk_figure *figure, tk_text *text)
{
    const size_t count = figure->count;
    const bool is_low = figure->layout >= TK_STRIPS;
    const size_t columns = count == 1 || figure->layout >= TK_STACKED ? 1
                           : is_low || count == 2 || count == 4       ? 2
                                                                      : 3;
    const double width = (double)(WIDTH - EDGE) / (double)columns;
    const double height = is_low ? LOW : count > 3 ? 0.75 * TALL : TALL;
    tk_text body = {0};
    write_text(&body, EDGE, 24, 0, "font-size=\"15\" font-weight=\"600\"", figure->title, 96);
    double top = write_legend(figure, 32, &body), foot = top;
    for (size_t p = 0; p < count; p++) {
        top = p % columns == 0 ? foot : top;
        const box room = {EDGE + width * (double)(p % columns), top, width, height};
        foot = fmax(foot, write_panel(figure, &figure->panels[p], room, &body));
    }
    tk_text_printf(text,
                   "<svg xmlns=\"http://www.w3.org/2000/svg\" role=\"img\" viewBox=\"0 0 %d %.0f\" "
                   "width=\"%d\" height=\"%.0f\" font-family=\"Helvetica, Arial, sans-serif\" "
                   "font-size=\"12\" fill=\"#1f2933\">\n",
                   WIDTH, foot, WIDTH, foot);
    tk_markup(text, "<title>", figure->title, "</title>\n");
    tk_markup(text, "<desc>", figure->caption, "</desc>\n");
    tk_text_printf(text, "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n%s</svg>\n",
                   tk_text_string(&body));
    text->failed |= body.failed;
    tk_text_free(&body);
}
