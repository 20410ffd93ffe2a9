/* tokui_latent: the rows' classes or scores as columns of numbers. */
#include "study/fit/latent.h"
#include "study/setup/rows.h"

struct tokui_latent {
    tk_arena arena;
    size_t rows, width;
    const char **names;
    double **columns;
};

/* NULL if the arena fails. */
static double *add_column(tokui_latent *self, const char *stem, size_t number)
{
    self->names[self->width] = number ? tk_arena_printf(&self->arena, "%s%zu", stem, number) : stem;
    return self->columns[self->width++] = TK_NEW(&self->arena, double, self->rows);
}

/* `firsts` are the places in the frame at which each row of the table starts. */
static void add_runs(tokui_latent *self, const char *stem, const double *runs,
                     const tk_latent_rows *found, const size_t *firsts)
{
    for (size_t j = 0; j < found->count; j++) {
        double *column = add_column(self, stem, j + 1);
        for (size_t r = 0; column && r < self->rows; r++)
            column[r] = runs[j * found->stride + firsts[r]];
    }
}

static tokui_status fill(tokui_latent *self, const tokui_posterior *posterior,
                         const tk_model *model, const tk_frame *frame, tk_arena *scratch,
                         tokui_error *err)
{
    tk_latent_rows found;
    TK_TRY(tk_latent_rows_of(posterior, model, NULL, scratch, &found, err));
    size_t *firsts = TK_NEW(scratch, size_t, frame->n);
    self->names = TK_NEW(&self->arena, const char *, 2 * found.count + 3);
    self->columns = TK_NEW(&self->arena, double *, 2 * found.count + 3);
    if (!firsts || self->arena.failed)
        return tk_no_memory(err);
    for (size_t i = 0; i < frame->n; i++)
        if (i == 0 || tk_frame_row(frame, i) != tk_frame_row(frame, i - 1))
            firsts[self->rows++] = i;
    double *numbers = add_column(self, "row", 0);
    add_runs(self, found.labels ? "p" : "score", found.means, &found, firsts);
    double *labels = found.labels ? add_column(self, "class", 0) : NULL;
    if (found.sds)
        add_runs(self, "sd", found.sds, &found, firsts);
    double *errors = add_column(self, "mcse", 0);
    if (self->arena.failed)
        return tk_no_memory(err);
    for (size_t r = 0; r < self->rows; r++) {
        numbers[r] = (double)tk_frame_row(frame, firsts[r]) + 1;
        errors[r] = found.errors[firsts[r]];
        if (labels)
            labels[r] = (double)found.labels[firsts[r]] + 1;
    }
    return TOKUI_OK;
}

static tokui_status fill_for_table(tokui_latent *self, const tokui_posterior *posterior,
                                   const tokui_table *table, tk_arena *scratch, tokui_error *err)
{
    const tk_model *fitted = posterior->model;
    if (!(table = tk_with_gaps(table, fitted->is_series, scratch)))
        return tk_no_memory(err);
    const tk_frame frame = tk_frame_whole(table);
    tk_model *rebound = NULL;
    TK_TRY(frame.n > 0 ? fitted->type->rebind(fitted, &frame, true, &rebound, err)
                       : tk_fail(err, TOKUI_EDATA, "%s has no rows", table->name));
    const tokui_status status = fill(self, posterior, rebound, &frame, scratch, err);
    tk_model_free(rebound);
    return status;
}

tokui_status tokui_posterior_latent(const tokui_posterior *posterior, const tokui_table *table,
                                    tokui_latent **latent, tokui_error *err)
{
    if (!posterior || !latent)
        return tk_fail(err, TOKUI_EINVAL, "latent variables need a posterior and a place to go");
    TK_TRY(tk_check_latent(posterior->model, err));
    tokui_latent *self = tk_arena_owner(sizeof *self);
    if (!self)
        return tk_no_memory(err);
    tk_arena scratch = {0};
    const tokui_status status = table ? fill_for_table(self, posterior, table, &scratch, err)
                                      : fill(self, posterior, posterior->model,
                                             &posterior->fitted->store->frame, &scratch, err);
    tk_arena_free(&scratch);
    if (status == TOKUI_OK)
        *latent = self;
    else
        tokui_latent_free(self);
    return status;
}

size_t tokui_latent_rows(const tokui_latent *latent)
{
    return latent->rows;
}

const char *tokui_latent_name(const tokui_latent *latent, size_t index)
{
    return index < latent->width ? latent->names[index] : NULL;
}

const double *tokui_latent_values(const tokui_latent *latent, size_t index)
{
    return index < latent->width ? latent->columns[index] : NULL;
}

void tokui_latent_free(tokui_latent *latent)
{
    if (latent)
        tk_arena_free(&latent->arena);
}
