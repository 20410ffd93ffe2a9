/* Marks as SVG elements. */
#ifndef TK_REPORT_FIGURE_MARKS_H
#define TK_REPORT_FIGURE_MARKS_H

#include "report/figure/scale.h"

/* `shift` moves the mark sideways, in pixels, so that error bars at one x do not hide each other.
 */
void tk_mark_write(const tk_mark *mark, const tk_scale *x, const tk_scale *y, double shift,
                   tk_text *text);

/* A sample of the mark for a legend, `width` wide from `x` and centred on `y`. */
void tk_swatch_write(const tk_mark *mark, double x, double y, double width, tk_text *text);

#endif
