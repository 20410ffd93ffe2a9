#include "draws_files.h"

#include <limits.h>
#include <string.h>

typedef struct sink {
    output_file file;
    arguments *read;
    bool interrupted;
} sink;

static void path_of(const char *pattern, size_t chain, char path[PATH_MAX])
{
    const char *place = strstr(pattern, "{}");
    if (place)
        snprintf(path, PATH_MAX, "%.*s%zu%s", (int)(place - pattern), pattern, chain, place + 2);
    else
        snprintf(path, PATH_MAX, "%s", pattern);
}

bool can_write_draws(const char *pattern, tokui_error *err)
{
    char path[PATH_MAX];
    path_of(pattern, 1, path);
    return output_is_possible(path, err);
}

static int put(void *user, const char *bytes, size_t length)
{
    sink *self = user;
    self->interrupted = show_progress(self->read, 1);
    return self->interrupted || fwrite(bytes, 1, length, self->file.stream) != length;
}

static bool write_config(const tokui_posterior *posterior, size_t chain, const char *csv,
                         tokui_error *err)
{
    const char *name = strrchr(csv, '/') ? strrchr(csv, '/') + 1 : csv;
    const char *end = strrchr(name, '.') ? strrchr(name, '.') : name + strlen(name);
    char path[PATH_MAX + 16], *text = NULL;
    snprintf(path, sizeof path, "%.*s_config.json", (int)(end - csv), csv);
    const bool done = tokui_posterior_config(posterior, chain, name, &text, err) == TOKUI_OK &&
                      output_write(path, text, err);
    tokui_text_free(text);
    return done;
}

static bool write_chain(const tokui_posterior *posterior, size_t chain, const char *pattern,
                        arguments *read, tokui_error *err)
{
    char path[PATH_MAX];
    sink self = {.read = read};
    path_of(pattern, chain, path);
    if (!output_open(&self.file, path, err))
        return false;
    const bool regular = self.file.temporary != NULL;
    const tokui_status status = tokui_posterior_write_csv(posterior, chain, put, &self, err);
    /* After a failed write, closing is what names the file and the cause. */
    const bool keep = status == TOKUI_OK || (status == TOKUI_EIO && !self.interrupted);
    if (self.interrupted)
        *err = (tokui_error){TOKUI_ECANCELLED, "interrupted"};
    return output_close(&self.file, keep, err) && status == TOKUI_OK &&
           (!regular || write_config(posterior, chain, path, err));
}

bool write_draws(const tokui_posterior *posterior, const char *pattern, arguments *read,
                 tokui_error *err)
{
    if (!strstr(pattern, "{}"))
        return write_chain(posterior, 0, pattern, read, err);
    for (size_t chain = 1; chain <= tokui_posterior_chains(posterior); chain++)
        if (!write_chain(posterior, chain, pattern, read, err))
            return false;
    return true;
}
