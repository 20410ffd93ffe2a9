#include "tokui/rlct.h"

#include <stdlib.h>
#include <string.h>

#include "command.h"

extern const command rlct_command;

enum { MAX_INPUT_BYTES = 8 << 20, FILES = 2 };

typedef struct request {
    arguments read;
    tokui_rlct_options options;
    int explain, latex;
    const char *paths[FILES];
    char *input;
} request;

static const tokui_rlct_format FILE_FORMATS[FILES] = {TOKUI_RLCT_SVG, TOKUI_RLCT_HTML};

static bool read_request(request *self, char **argv)
{
    tokui_rlct_options *options = &self->options;
    const option own[] = {
        {"ideal", "'F, G'", OPTION_TEXT, &options->ideal, "K is the sum of their squares"},
        {"family", "SPEC", OPTION_TEXT, &options->family, "look a family up in the catalogue"},
        {"model", "FILE", OPTION_TEXT, &options->model,
         "a model file, whose truth is at the point"},
        {"at", "'a=1/2, m=[0, 3]'", OPTION_TEXT, &options->at,
         "the point; what it leaves out is 0"},
        {"global", NULL, OPTION_FLAG, &options->global,
         "the least over every point with the same truth, and where it is"},
        {"prior", "MONOMIAL", OPTION_TEXT, &options->prior,
         "taken in absolute value, as in 'x*y^(1/2)' (1)"},
        {"explain", NULL, OPTION_FLAG, &self->explain,
         "show the derivation and the deciding chart"},
        {"latex", NULL, OPTION_FLAG, &self->latex, "print all that as a LaTeX document"},
        {"svg", "FILE", OPTION_OUTPUT, &self->paths[0],
         "draw the Newton polygon, for two variables"},
        {"report", "FILE", OPTION_OUTPUT, &self->paths[1],
         "write the derivation and the polygon as HTML"},
        {"time-limit", "S", OPTION_POSITIVE, &options->time_limit,
         "settle for bounds after S seconds (10)"},
        {"numeric", NULL, OPTION_FLAG, &options->numeric,
         "also estimate lambda from Z(n), by sampling"},
        {"numeric-n", "N", OPTION_POSITIVE, &options->numeric_n, "the largest n for that (1e8)"},
        {"radius", "R", OPTION_POSITIVE, &options->radius, "how far from the point it looks (1)"},
        {0}};
    if (!read_arguments(&rlct_command, (const option *[]){own, NULL}, argv, &self->read))
        return false;
    const size_t subjects =
        self->read.count + !!options->ideal + !!options->family + !!options->model;
    if (subjects != 1)
        self->read.status =
            usage_error(&rlct_command,
                        "give one polynomial, in quotes, or one of --ideal, --family and --model");
    else if (self->latex && self->read.json)
        self->read.status = usage_error(&rlct_command, "choose --latex or --json");
    options->polynomial = self->read.count > 0 ? self->read.operands[0] : NULL;
    options->numeric |= options->numeric_n > 0 || options->radius > 0;
    options->seed = self->read.seed;
    options->threads = self->read.threads;
    options->progress = show_progress;
    options->user = &self->read;
    return self->read.status == EXIT_SUCCESS;
}

/* One byte past the library's limit is enough for it to refuse the text. */
static bool take_standard_input(request *self, const char **text, tokui_error *err)
{
    if (!*text || strcmp(*text, "-") != 0)
        return true;
    *text = self->input = calloc(MAX_INPUT_BYTES + 2, 1);
    const size_t length = self->input ? fread(self->input, 1, MAX_INPUT_BYTES + 1, stdin) : 0;
    *err = (tokui_error){TOKUI_EIO, "standard input cannot be read as UTF-8 text"};
    return self->input && !ferror(stdin) && strlen(self->input) == length;
}

static bool write_files(const request *self, const tokui_rlct_result *result, tokui_error *err)
{
    bool fine = true;
    for (int i = 0; i < FILES && fine; i++) {
        char *text = NULL;
        fine = !self->paths[i] ||
               (tokui_rlct_render(result, FILE_FORMATS[i], &text, err) == TOKUI_OK &&
                output_write(self->paths[i], text, err));
        tokui_text_free(text);
    }
    return fine;
}

static int answer(request *self, tokui_rlct_result **result)
{
    const tokui_rlct_format format = self->read.json ? TOKUI_RLCT_JSON
                                     : self->latex   ? TOKUI_RLCT_LATEX
                                     : self->explain ? TOKUI_RLCT_EXPLANATION
                                                     : TOKUI_RLCT_TEXT;
    tokui_error err = {0};
    char *text = NULL;
    bool fine = take_standard_input(
        self, self->options.ideal ? &self->options.ideal : &self->options.polynomial, &err);
    for (int i = 0; i < FILES && fine; i++)
        fine = !self->paths[i] || output_is_possible(self->paths[i], &err);
    if (!fine || tokui_rlct(&self->options, result, &err) != TOKUI_OK ||
        !write_files(self, *result, &err) ||
        tokui_rlct_render(*result, format, &text, &err) != TOKUI_OK)
        return report_failure(&err);
    const int status = print_text(text);
    tokui_text_free(text);
    for (size_t i = 0; tokui_rlct_warning(*result, i, NULL); i++)
        print_warning(&self->read, NULL, tokui_rlct_warning(*result, i, NULL));
    return status;
}

static int run(char **argv)
{
    request self = {.options = TOKUI_RLCT_OPTIONS_INIT};
    if (!read_request(&self, argv))
        return self.read.status;
    tokui_rlct_result *result = NULL;
    const int status = answer(&self, &result);
    tokui_rlct_free(result);
    free(self.input);
    return status;
}

const command rlct_command = {
    .name = "rlct",
    .summary = "find a learning coefficient exactly",
    .usage = "POLYNOMIAL",
    .details =
        "Finds the real log canonical threshold of K at a point, and its multiplicity, by\n"
        "resolving the singularity. The answer is exact, or else proved bounds. A POLYNOMIAL or\n"
        "an ideal of - is read from standard input. The families are:\n\n"
        "  reduced_rank(inputs=, outputs=, rank=)   true_rank=, intercept=\n"
        "  deep_linear(widths=4x3x4)                true_rank=\n"
        "  network(hidden=)                         true_hidden=, inputs=, outputs=, bias=\n"
        "  mixture(k=)                              true_k=, alpha=, dimensions=, sd=, family=, "
        "trials=\n"
        "  latent_class(items=, k=)                 true_k=, levels=, alpha=\n"
        "  factor(variables=, k=)                   true_k=\n"
        "  regular(parameters=)\n",
    .examples =
        "  tokui rlct '(x^2 - y^3)^2' --explain\n"
        "  tokui rlct --ideal 'a*b + c*d, a*b^3 + c*d^3' --numeric\n"
        "  tokui rlct --model examples/tanh.model --at 'a=0, b=1' --global\n"
        "  tokui rlct --family 'reduced_rank(inputs=6, outputs=6, rank=3:6, true_rank=3)'\n",
    .run = run};
