#include "base/options.h"

#include <string.h>

tokui_status tk_options_copy(void *options, size_t size, const void *given, tokui_error *err)
{
    memset(options, 0, size);
    if (!given)
        return TOKUI_OK;
    const size_t given_size = *(const size_t *)given;
    if (given_size < sizeof given_size || given_size > 4096)
        return tk_fail(err, TOKUI_EINVAL,
                       "the options' size field is %zu; start from the _INIT macro", given_size);
    for (size_t i = size; i < given_size; i++)
        if (((const char *)given)[i] != 0)
            return tk_fail(err, TOKUI_EINVAL, "an option is set that tokui %s does not have",
                           tokui_version());
    memcpy(options, given, given_size < size ? given_size : size);
    return TOKUI_OK;
}
