/* Numbers that may not be finite, spelled alike on every system: Windows prints -nan(ind). */
#ifndef TK_REPORT_NUMBER_H
#define TK_REPORT_NUMBER_H

#include <math.h>
#include <stdio.h>

typedef struct tk_numeral {
    char text[32];
} tk_numeral;

/* As %g with up to 17 digits, or nan, inf or -inf. */
static inline tk_numeral tk_numeral_of(double value, int digits)
{
    tk_numeral numeral;
    if (isfinite(value))
        snprintf(numeral.text, sizeof numeral.text, "%.*g", digits, value);
    else
        snprintf(numeral.text, sizeof numeral.text, "%s",
                 isnan(value) ? "nan"
                 : value > 0  ? "inf"
                              : "-inf");
    return numeral;
}

#endif
