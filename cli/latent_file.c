#include "latent_file.h"

#include "files.h"

static void write_rows(const tokui_latent *latent, FILE *stream)
{
    size_t width = 0;
    for (; tokui_latent_name(latent, width); width++)
        fprintf(stream, "%s%s", width > 0 ? "," : "", tokui_latent_name(latent, width));
    for (size_t row = 0; row < tokui_latent_rows(latent); row++) {
        fprintf(stream, "\n%.0f", tokui_latent_values(latent, 0)[row]);
        for (size_t c = 1; c < width; c++)
            fprintf(stream, ",%.*g", c + 1 < width ? 8 : 2, tokui_latent_values(latent, c)[row]);
    }
    fputc('\n', stream);
}

bool write_latent(const tokui_posterior *posterior, const tokui_table *table, const char *path,
                  tokui_error *err)
{
    tokui_latent *latent = NULL;
    output_file file = {0};
    const bool is_open = tokui_posterior_latent(posterior, table, &latent, err) == TOKUI_OK &&
                         output_open(&file, path, err);
    if (is_open)
        write_rows(latent, file.stream);
    tokui_latent_free(latent);
    return is_open && output_close(&file, true, err);
}
