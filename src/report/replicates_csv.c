/* Replicates as CSV. A column is named for its response and its row of the table, as y.12; the
 * copies of a row with a frequency weight go on as y.12.2, y.12.3. */
#include <math.h>

#include "data/quoting.h"
#include "study/fit/replicator.h"

static void write_header(const tokui_posterior *posterior, tk_text *text)
{
    const tk_frame *frame = &posterior->fitted->store->frame;
    for (size_t r = 0; r < posterior->model->response_count; r++)
        for (size_t i = 0, copy = 1; i < frame->n; i++) {
            tk_text name = {0};
            copy = i > 0 && tk_frame_row(frame, i) == tk_frame_row(frame, i - 1) ? copy + 1 : 1;
            tk_text_printf(&name, "%s.%zu", posterior->model->response_names[r],
                           tk_frame_row(frame, i) + 1);
            if (copy > 1)
                tk_text_printf(&name, ".%zu", copy);
            tk_text_append(text, ",", r + i > 0);
            tk_write_quoted(tk_text_string(&name), text);
            text->failed |= name.failed;
            tk_text_free(&name);
        }
}

static void write_draw(const double *values, size_t count, tk_text *text)
{
    for (size_t j = 0; j < count; j++) {
        tk_text_append(text, ",", j > 0);
        if (isfinite(values[j]))
            tk_text_printf(text, "%.12g", values[j]);
        else
            tk_text_printf(text, "%s", isnan(values[j]) ? "NaN" : values[j] > 0 ? "Inf" : "-Inf");
    }
}

static tokui_status write_lines(tk_replicator *replicator, tk_text *text, tokui_writer write,
                                void *user, tokui_error *err)
{
    const tokui_posterior *posterior = replicator->posterior;
    const size_t width = replicator->n * posterior->model->response_count;
    double *values = TK_NEW(&replicator->arena, double, width);
    if (!values)
        return tk_no_memory(err);
    for (size_t line = 0; line <= tk_draws_count(&posterior->sampled); line++) {
        text->length = 0;
        if (line == 0) {
            write_header(posterior, text);
        } else {
            tk_replicate(replicator, line - 1, values);
            write_draw(values, width, text);
        }
        tk_text_append(text, "\n", 1);
        if (text->failed)
            return tk_no_memory(err);
        if (write(user, text->data, text->length) != 0)
            return tk_fail(err, TOKUI_EIO, "the replicates could not be written");
    }
    return TOKUI_OK;
}

tokui_status tokui_posterior_write_replicates(const tokui_posterior *posterior, tokui_writer write,
                                              void *user, tokui_error *err)
{
    if (!write)
        return tk_fail(err, TOKUI_EINVAL, "the writer is NULL");
    tk_replicator replicator = {0};
    tk_text text = {0};
    tokui_status status = tk_replicator_start(&replicator, posterior, NULL, err);
    if (status == TOKUI_OK)
        status = write_lines(&replicator, &text, write, user, err);
    tk_text_free(&text);
    tk_arena_free(&replicator.arena);
    return status;
}
