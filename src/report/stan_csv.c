/* A posterior's draws in CmdStan's output format. */
#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "report/json_tree.h"
#include "report/number.h"
#include "report/stan_names.h"
#include "study/fit/posterior.h"

typedef struct writer {
    const tokui_posterior *posterior;
    size_t chain, first, count; /* of the draws to write */
    tk_arena arena;
    tk_text text;
    tokui_writer write;
    void *user;
} writer;

static tokui_status select_draws(const tokui_posterior *posterior, size_t chain, writer *self,
                                 tokui_error *err)
{
    if (!posterior || chain > posterior->aligned.chains)
        return tk_fail(err, TOKUI_EINVAL, "there is no chain %zu", chain);
    self->posterior = posterior;
    self->chain = chain > 0 ? chain : 1;
    self->first = (self->chain - 1) * posterior->aligned.length;
    self->count = posterior->aligned.length * (chain > 0 ? 1 : posterior->aligned.chains);
    return TOKUI_OK;
}

static tokui_status flush(writer *self, tokui_error *err)
{
    if (self->text.failed)
        return tk_no_memory(err);
    if (self->write(self->user, self->text.data, self->text.length) != 0)
        return tk_fail(err, TOKUI_EIO, "the draws could not be written");
    self->text.length = 0;
    return TOKUI_OK;
}

/* Readers split these lines at "=", and look in them for words of their own. */
static void write_preamble(writer *self, const tk_stan_column *columns, size_t n)
{
    const tokui_posterior *posterior = self->posterior;
    const tk_model *model = posterior->model;
    tk_text *text = &self->text;
    tk_text_printf(text,
                   "# stan_version_major = 2\n# stan_version_minor = 36\n# stan_version_patch = 0\n"
                   "# model = tokui_model\n# tokui_version = %s\n# method = sample\n#   sample\n"
                   "#     num_samples = %zu\n#     num_warmup = %zu\n#     save_warmup = 0\n"
                   "#     thin = 1\n#     algorithm = hmc\n#       hmc\n#         engine = nuts\n"
                   "#           nuts\n#             max_depth = %zu\n#         metric = diag_e\n"
                   "#     num_chains = 1\n# id = %zu\n# random\n#   seed = %" PRIu64 "\n"
                   "# inverse_temperature = %.17g\n",
                   tokui_version(), self->count, posterior->fitted->warmup,
                   posterior->fitted->max_depth, self->chain, posterior->seed,
                   posterior->aligned.beta);
    for (size_t c = 0; c < TK_STATISTIC_COUNT; c++)
        tk_text_printf(text, "%s%s", c ? "," : "", tk_statistic_names[c]);
    for (size_t p = 0; p < model->output_count; p++)
        tk_text_printf(text, ",%s", columns[p].name);
    for (size_t i = 0; i < n; i++)
        tk_text_printf(text, ",log_lik.%zu", i + 1);
    tk_text_printf(text,
                   "\n# Adaptation terminated\n# Step size = %s\n"
                   "# Diagonal elements of inverse mass matrix:\n# ",
                   tk_numeral_of(posterior->aligned.step, 6).text);
    for (size_t i = 0; i < model->dim; i++)
        tk_text_printf(
            text, "%s%s", i ? ", " : "",
            tk_numeral_of(posterior->aligned.metric.scale[i] * posterior->aligned.metric.scale[i],
                          6)
                .text);
    tk_text_printf(text, "\n");
}

static tokui_status write_draws(writer *self, tokui_error *err)
{
    const tokui_posterior *posterior = self->posterior;
    const tk_model *model = posterior->model;
    const size_t n = model->type->pointwise ? model->n : 0;
    const tk_stan_column *columns =
        tk_stan_columns(model->output_names, model->output_count, &self->arena);
    double *log_lik = TK_NEW(&self->arena, double, n);
    if (self->arena.failed)
        return tk_no_memory(err);
    write_preamble(self, columns, n);
    for (size_t s = self->first; s < self->first + self->count; s++) {
        if (n > 0)
            TK_TRY(tokui_posterior_log_lik(posterior, s, 1, log_lik, err));
        for (size_t c = 0; c < TK_STATISTIC_COUNT; c++)
            tk_text_printf(&self->text, "%s%s", c ? "," : "",
                           tk_numeral_of(tk_statistic(posterior, c, s), c ? 10 : 12).text);
        for (size_t p = 0; p < model->output_count; p++)
            tk_text_printf(
                &self->text, ",%s",
                tk_numeral_of(tokui_posterior_values(posterior, columns[p].output)[s], 17).text);
        for (size_t i = 0; i < n; i++)
            tk_text_printf(&self->text, ",%s", tk_numeral_of(log_lik[i], 12).text);
        tk_text_append(&self->text, "\n", 1);
        TK_TRY(flush(self, err));
    }
    /* Readers need this block to know that the run ended; true times would change the bytes. */
    tk_text_printf(&self->text, "# \n#  Elapsed Time: 0 seconds (Warm-up)\n"
                                "#                0 seconds (Sampling)\n"
                                "#                0 seconds (Total)\n# \n");
    return flush(self, err);
}

tokui_status tokui_posterior_write_csv(const tokui_posterior *posterior, size_t chain,
                                       tokui_writer write, void *user, tokui_error *err)
{
    writer self = {.write = write, .user = user};
    TK_TRY(select_draws(posterior, chain, &self, err));
    const tokui_status status =
        write ? write_draws(&self, err) : tk_fail(err, TOKUI_EINVAL, "the writer is NULL");
    tk_text_free(&self.text);
    tk_arena_free(&self.arena);
    return status;
}

tokui_status tokui_posterior_config(const tokui_posterior *posterior, size_t chain,
                                    const char *csv_name, char **text, tokui_error *err)
{
    writer self = {0};
    TK_TRY(select_draws(posterior, chain, &self, err));
    tk_json json = tk_json_start();
    tk_json_text(&json, json.root, "model_name", "tokui_model");
    tk_json_text(&json, json.root, "tokui_model", posterior->name);
    tk_json_text(&json, json.root, "stan_major_version", "2");
    tk_json_text(&json, json.root, "stan_minor_version", "36");
    tk_json_text(&json, json.root, "stan_patch_version", "0");
    tk_json_count(&json, json.root, "id", self.chain);
    tk_json_text(&json, tk_json_add(&json, json.root, "output", json_object()), "file", csv_name);
    json_t *method = tk_json_add(&json, json.root, "method", json_object());
    tk_json_text(&json, method, "value", "sample");
    json_t *sample = tk_json_add(&json, method, "sample", json_object());
    tk_json_text(&json, sample, "algorithm", "hmc");
    tk_json_count(&json, sample, "num_samples", self.count);
    tk_json_count(&json, sample, "num_warmup", posterior->fitted->warmup);
    tk_json_count(&json, sample, "max_depth", posterior->fitted->max_depth);
    json_t *names = tk_json_add(&json, json.root, "tokui_names", json_object());
    const tk_model *model = posterior->model;
    const tk_stan_column *columns =
        tk_stan_columns(model->output_names, model->output_count, &self.arena);
    json.failed |= self.arena.failed;
    for (size_t p = 0; !json.failed && p < model->output_count; p++)
        tk_json_text(&json, names, columns[p].name, model->output_names[columns[p].output]);
    tk_arena_free(&self.arena);
    return tk_json_finish(&json, text, err);
}
