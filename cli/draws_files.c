#include "draws_files.h"

#include <stdlib.h>
#include <string.h>

#include "platform/files.h"
#include "platform/paths.h"

/* What is written of one chain, or of all as one. */
typedef struct chain_files {
    char csv_path[TK_PATH_BYTES], config_path[TK_PATH_BYTES + 16];
    output_file csv, config;
    arguments *read;
    bool interrupted;
} chain_files;

static void path_of(const char *pattern, size_t chain, char path[TK_PATH_BYTES])
{
    const char *place = strstr(pattern, "{}");
    if (place)
        snprintf(path, TK_PATH_BYTES, "%.*s%zu%s", (int)(place - pattern), pattern, chain,
                 place + 2);
    else
        snprintf(path, TK_PATH_BYTES, "%s", pattern);
}

bool can_write_draws(const char *pattern, tokui_error *err)
{
    char path[TK_PATH_BYTES];
    path_of(pattern, 1, path);
    return output_is_possible(path, err);
}

static int put(void *user, const char *bytes, size_t length)
{
    chain_files *self = user;
    self->interrupted = show_progress(self->read, 1);
    return self->interrupted || fwrite(bytes, 1, length, self->csv.stream) != length;
}

static bool write_csv(const tokui_posterior *posterior, size_t chain, chain_files *self,
                      tokui_error *err)
{
    if (!output_open(&self->csv, self->csv_path, err))
        return false;
    const tokui_status status = tokui_posterior_write_csv(posterior, chain, put, self, err);
    if (self->interrupted) {
        *err = (tokui_error){TOKUI_ECANCELLED, "interrupted"};
        return false;
    }
    /* After a failed write, finishing is what names the file and the cause. */
    return output_finish(&self->csv, err) && status == TOKUI_OK;
}

static bool write_config(const tokui_posterior *posterior, size_t chain, chain_files *self,
                         tokui_error *err)
{
    const char *csv = self->csv_path, *name = tk_base_name(csv);
    const char *end = strrchr(name, '.') ? strrchr(name, '.') : name + strlen(name);
    char *text = NULL;
    snprintf(self->config_path, sizeof self->config_path, "%.*s_config.json", (int)(end - csv),
             csv);
    const bool opened = tokui_posterior_config(posterior, chain, name, &text, err) == TOKUI_OK &&
                        output_open(&self->config, self->config_path, err);
    if (opened)
        fputs(text, self->config.stream);
    tokui_text_free(text);
    return opened && output_finish(&self->config, err);
}

/* All appear together, as some chains of this run beside some of an earlier one would pass for a
 * single posterior. */
bool write_draws(const tokui_posterior *posterior, const char *pattern, arguments *read,
                 tokui_error *err)
{
    const bool apart = strstr(pattern, "{}") != NULL;
    const size_t count = apart ? tokui_posterior_chains(posterior) : 1;
    chain_files *files = calloc(count, sizeof *files);
    if (!files) {
        *err = (tokui_error){TOKUI_ENOMEM, "out of memory"};
        return false;
    }
    bool whole = true;
    for (size_t f = 0; f < count && whole; f++) {
        files[f].read = read;
        path_of(pattern, f + apart, files[f].csv_path);
        whole = write_csv(posterior, f + apart, &files[f], err) &&
                (!files[f].csv.temporary || write_config(posterior, f + apart, &files[f], err));
    }
    for (size_t f = 0; f < count; f++) {
        whole &= output_close(&files[f].csv, whole, err);
        whole &= output_close(&files[f].config, whole, err);
    }
    free(files);
    return whole;
}
