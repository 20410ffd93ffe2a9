/* Decimal text to doubles and back, correctly rounded and whatever the locale. */
#ifndef TK_BASE_NUMBER_H
#define TK_BASE_NUMBER_H

#ifdef __cplusplus
extern "C" {
#endif

/* Reads the number at the start of [first, last): a sign, digits, an exponent, "inf" or "nan".
 * Returns the place after it, or NULL if there is none. Too large a number gives infinity. */
const char *tk_parse_number(const char *first, const char *last, double *value);

enum { TK_NUMBER_BYTES = 32 };

/* Writes 15 digits if they read back as the same number, else 17; returns `text`. */
const char *tk_spell_number(double value, char text[TK_NUMBER_BYTES]);

#ifdef __cplusplus
}
#endif

#endif
