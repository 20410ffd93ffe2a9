#include "base/number.h"

#include <fast_float/fast_float.h>

const char *tk_parse_number(const char *first, const char *last, double *value)
{
    if (last - first > 1 && first[0] == '+' && first[1] != '-')
        first++;
    const fast_float::from_chars_result read = fast_float::from_chars(first, last, *value);
    return read.ec == std::errc::invalid_argument ? nullptr : read.ptr;
}
