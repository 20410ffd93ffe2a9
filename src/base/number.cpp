#include "base/number.h"

#include <fast_float/fast_float.h>
#include <initializer_list>

#include "platform/c_locale.h"

const char *tk_parse_number(const char *first, const char *last, double *value)
{
    if (last - first > 1 && first[0] == '+' && first[1] != '-')
        first++;
    const fast_float::from_chars_result read = fast_float::from_chars(first, last, *value);
    return read.ec == std::errc::invalid_argument ? nullptr : read.ptr;
}

const char *tk_spell_number(double value, char text[TK_NUMBER_BYTES])
{
    for (const int digits : {15, 17}) {
        char *end = text + tk_c_snprintf(text, TK_NUMBER_BYTES, "%.*g", digits, value);
        double back = 0;
        if (tk_parse_number(text, end, &back) && back == value)
            break;
    }
    return text;
}
