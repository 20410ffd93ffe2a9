/* Decimal text to doubles, correctly rounded and whatever the locale. */
#ifndef TK_BASE_NUMBER_H
#define TK_BASE_NUMBER_H

#ifdef __cplusplus
extern "C" {
#endif

/* Reads the number at the start of [first, last): a sign, digits, an exponent, "inf" or "nan".
 * Returns the place after it, or NULL if there is none. Too large a number gives infinity. */
const char *tk_parse_number(const char *first, const char *last, double *value);

#ifdef __cplusplus
}
#endif

#endif
