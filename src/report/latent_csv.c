/* The rows' classes or scores as CSV. Its names are tokui's own, so none needs quotes. */
#include "base/error.h"
#include "base/text.h"
#include "report/number.h"
#include "tokui/fit.h"

enum { DIGITS = 8, DIGITS_OF_ERROR = 2 };

tokui_status tokui_latent_csv(const tokui_latent *latent, char **text, tokui_error *err)
{
    if (!latent || !text)
        return tk_fail(err, TOKUI_EINVAL, "a report needs a result and a place to go");
    tk_text csv = {0};
    size_t width = 0;
    for (; tokui_latent_name(latent, width); width++)
        tk_text_printf(&csv, "%s%s", width > 0 ? "," : "", tokui_latent_name(latent, width));
    for (size_t row = 0; row < tokui_latent_rows(latent); row++)
        for (size_t c = 0; c < width; c++)
            tk_text_printf(&csv, "%c%s", c > 0 ? ',' : '\n',
                           tk_numeral_of(tokui_latent_values(latent, c)[row],
                                         c + 1 < width ? DIGITS : DIGITS_OF_ERROR)
                               .text);
    tk_text_printf(&csv, "\n");
    return tk_text_finish(&csv, text, err);
}
