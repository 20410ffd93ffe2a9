#include "data/draws/csv.h"

#include <string.h>

#include "base/special.h"
#include "data/draws/row.h"

enum { RUN_VALUES = 1 << 21, MAX_RUN_LENGTH = 1 << 14, TASK_CELLS = 1 << 13, MAX_CHAIN_IDS = 4096 };

typedef struct reading {
    tk_arena arena;
    tk_csv *csv;
    tk_given_draws *draws;
    const char *name;
    tk_row_format format;
    const char *header; /* its text, which starts another chain if it comes again */
    size_t header_length;

    /* The part of the file under one header. */
    tk_stan_settings part;
    size_t rows_to_skip, first_row, cut_line;
    bool warmup_ended;

    /* The run of rows being parsed. */
    const tk_line *run;
    size_t run_length, rows_a_task, first_draw;
    double *values, *chains;

    double *chain_ids;
    size_t chain_id_count;
} reading;

static tokui_status blame(const char *name, tokui_status status, tokui_error *err)
{
    if (status == TOKUI_EDATA)
        tk_error_prefix(err, "%s", name);
    return status;
}

tokui_status tk_csv_open(tk_draws_input *input, const tk_draws_request *request, tk_csv *csv,
                         tokui_error *err)
{
    *csv = (tk_csv){.request = request, .lines.input = input};
    TK_TRY(tk_lines_next(&csv->lines, TK_OUTLINE_ROWS, err));
    TK_TRY(blame(input->stream.name, tk_outline_of(&csv->lines, request, &csv->outline, err), err));
    for (size_t i = 0; i < csv->outline.body; i++)
        if (tk_line_is_comment(&csv->lines.batch[i]))
            tk_stan_read_comment(&csv->settings, &csv->lines.batch[i]);
    csv->is_stan = csv->settings.seen || tk_header_has(&csv->outline, "lp__");
    /* These columns outlast the comments, which pandas and R's posterior drop. */
    csv->has_approximation = tk_header_has(&csv->outline, "lp_approx__") ||
                             tk_header_has(&csv->outline, "log_g__") ||
                             tk_header_has(&csv->outline, "log_q__");
    return TOKUI_OK;
}

void tk_csv_close(tk_csv *csv)
{
    tk_lines_free(&csv->lines);
}

static tokui_status parse_some(void *context, size_t task, size_t thread, tokui_error *err)
{
    const reading *r = context;
    const size_t end = tk_min_size((task + 1) * r->rows_a_task, r->run_length);
    (void)thread;
    for (size_t row = task * r->rows_a_task; row < end; row++)
        if (tk_row_parse(&r->format, &r->run[row], r->first_draw + row,
                         r->values + row * r->format.columns.n, &r->chains[row], err) != TOKUI_OK) {
            tk_error_prefix(err, "%s, line %zu", r->name, r->run[row].number);
            return TOKUI_EDATA;
        }
    return TOKUI_OK;
}

/* Starts a chain wherever the column of chains changes, in the run that was just added. */
static tokui_status split_chains(reading *r, tokui_error *err)
{
    tk_given_draws *draws = r->draws;
    for (size_t row = 0; row < r->run_length; row++) {
        size_t known = r->chain_id_count;
        while (known > 0 && r->chain_ids[known - 1] != r->chains[row])
            known--;
        if (known > 0 && known == r->chain_id_count)
            continue;
        if (known > 0 || r->chain_id_count == MAX_CHAIN_IDS)
            return tk_fail(err, TOKUI_EDATA, "%s, line %zu: %s", r->name, r->run[row].number,
                           known > 0 ? "an earlier chain goes on here; sort the rows by chain"
                                     : "there are more than 4096 chains, the limit");
        r->chain_ids[r->chain_id_count++] = r->chains[row];
        TK_TRY(tk_draws_start_chain(draws, draws->rows - (r->run_length - row), err));
    }
    return TOKUI_OK;
}

static tokui_status parse_run(reading *r, const tk_line *run, size_t length, tokui_error *err)
{
    if (length == 0)
        return TOKUI_OK;
    r->run = run;
    r->run_length = length;
    r->first_draw = r->draws->rows - r->first_row;
    TK_TRY(blame(r->name, tk_draws_add_rows(r->draws, length, &r->values, err), err));
    TK_TRY(tk_pool_for(r->csv->lines.input->pool, (length - 1) / r->rows_a_task + 1, parse_some, r,
                       err));
    return r->format.columns.has_chain ? split_chains(r, err) : TOKUI_OK;
}

/* Stan's files of one model agree in its name and in every column. */
static tokui_status check_same_model(reading *r, tokui_error *err)
{
    tk_given_draws *draws = r->draws;
    if (!draws->stan_header) {
        draws->stan_header = tk_arena_strdup(&draws->arena, r->header);
        draws->stan_model = tk_arena_strdup(&draws->arena, r->part.model);
        draws->first_file = tk_arena_strdup(&draws->arena, r->name);
        return draws->arena.failed ? tk_no_memory(err) : TOKUI_OK;
    }
    size_t at = 0, column = 1;
    for (; r->header[at] && r->header[at] == draws->stan_header[at]; at++)
        column += r->header[at] == r->format.dialect.separator;
    if (r->header[at] != draws->stan_header[at] || r->format.columns.n != draws->matrix.n)
        return tk_fail(
            err, TOKUI_EDATA,
            "%s is not a chain of the same model as %s: their headers differ from column "
            "%zu on, with %zu and %zu observations. Put --vs between two models",
            r->name, draws->first_file, column, r->format.columns.n, draws->matrix.n);
    if (r->part.model[0] && draws->stan_model[0] && strcmp(r->part.model, draws->stan_model) != 0)
        return tk_fail(err, TOKUI_EDATA,
                       "%s is a chain of the model %s, but %s is one of %s. Put --vs between two "
                       "models",
                       r->name, r->part.model, draws->first_file, draws->stan_model);
    return TOKUI_OK;
}

static bool is_noted(const tk_given_draws *draws, const char *code)
{
    for (size_t i = 0; i < draws->note_count; i++)
        if (strcmp(draws->notes[i].code, code) == 0)
            return true;
    return false;
}

/* Settles what kind of rows the part has. */
static tokui_status check_method(reading *r, tokui_error *err)
{
    tk_stan_settings *part = &r->part;
    const char *given = r->csv->request->fitted_params;
    if (tk_stan_is_generated(part))
        TK_TRY(tk_stan_inherit(part, r->name, given, err));
    if (tk_stan_is_optimum(part))
        return tk_fail(err, TOKUI_EDATA,
                       "%s comes from Stan's optimize method, whose rows are steps towards one "
                       "point and not draws; run method=sample",
                       r->name);
    if (tk_stan_is_generated(part) && !is_noted(r->draws, "unknown_origin"))
        tk_draws_note(r->draws, "unknown_origin",
                      "%s was generated from %s, which is not there or has no comments of Stan's, "
                      "so every row counts as a draw. If that run saved its warm-up or was not "
                      "MCMC, put its file beside this one.",
                      r->name, given ? given : part->fitted_params);
    if (!tk_stan_is_approximate(part) && !r->csv->has_approximation)
        return TOKUI_OK;
    r->draws->has_chains = r->format.columns.has_chain;
    if (!is_noted(r->draws, "approximate_draws"))
        tk_draws_note(r->draws, "approximate_draws",
                      "The draws come from Stan's %s method, and the criteria describe that "
                      "approximation. Use method=sample for the posterior's.",
                      tk_stan_is_approximate(part) ? part->method
                                                   : "variational, pathfinder or laplace");
    return TOKUI_OK;
}

static tokui_status start_part(reading *r, tokui_error *err)
{
    r->part = r->csv->settings;
    TK_TRY(check_method(r, err));
    r->rows_to_skip = r->csv->is_stan ? tk_stan_leading_rows(&r->part) : 0;
    r->first_row = r->draws->rows;
    r->chain_id_count = 0;
    r->warmup_ended = false;
    if (!r->csv->is_stan && r->draws->chain_count > 0)
        return TOKUI_OK;
    if (r->csv->is_stan)
        TK_TRY(check_same_model(r, err));
    return tk_draws_start_chain(r->draws, r->draws->rows, err);
}

static tokui_status end_part(reading *r, tokui_error *err)
{
    const size_t rows = r->draws->rows - r->first_row;
    const size_t planned = r->csv->is_stan ? tk_stan_planned_draws(&r->part) : 0;
    if (rows == 0)
        return tk_fail(err, TOKUI_EDATA, "%s has no draws%s", r->name,
                       tk_stan_leading_rows(&r->part) ? " after the warm-up" : "");
    if (r->cut_line)
        tk_draws_note(r->draws, "interrupted_run",
                      "%s stops in the middle of line %zu, as after an interrupted run. That "
                      "incomplete row is dropped, and the %zu draws before it are used. Run the "
                      "chain to its end for the full result.",
                      r->name, r->cut_line, rows);
    else if (r->part.fitted_params[0] && planned > 0 && rows != planned)
        tk_draws_note(r->draws, "unknown_origin",
                      "%s has %zu draws once its first %zu rows are left out, but %s, from which "
                      "it was generated, plans %zu. Check that both runs ended, and that neither "
                      "file was replaced.",
                      r->name, rows, tk_stan_leading_rows(&r->part), r->part.fitted_params,
                      planned);
    else if (rows < planned)
        tk_draws_note(
            r->draws, "interrupted_run",
            "%s has %zu of its %zu draws, as after an interrupted run. They are used; run "
            "the chain to its end for the full result.",
            r->name, rows, planned);
    return TOKUI_OK;
}

typedef enum line_kind { DRAW, COMMENT, HEADER, EMPTY, WARMUP, HALF_WRITTEN } line_kind;

static line_kind kind_of(const reading *r, const tk_line *line)
{
    const size_t length = (size_t)(line->end - line->start);
    const char separator = r->format.dialect.separator;
    if (tk_line_is_comment(line))
        return COMMENT;
    if (length == r->header_length && memcmp(line->start, r->header, length) == 0)
        return HEADER;
    if ((line->start[0] == separator || line->start[0] == '"') &&
        tk_fields_count(line, separator) == 0)
        return EMPTY;
    if (r->rows_to_skip > 0)
        return WARMUP;
    /* Stan ends every row, so even one with all its cells may have lost digits of the last. */
    if (line->unfinished && r->csv->is_stan &&
        (r->csv->settings.seen || tk_fields_count(line, separator) < r->format.columns.width))
        return HALF_WRITTEN;
    return DRAW;
}

/* Stan's own mark overrules the count in its settings. A second mark under one header starts
 * another chain, unless that chain's warm-up has already passed for draws. */
static tokui_status end_warmup(reading *r, const tk_line *mark, tokui_error *err)
{
    if (r->warmup_ended && r->part.saves_warmup)
        return tk_fail(err, TOKUI_EDATA,
                       "%s, line %zu: a second warm-up ends here; give each chain its own file",
                       r->name, mark->number);
    if (!r->warmup_ended)
        tk_draws_drop_rows(r->draws, r->draws->rows - r->first_row);
    r->rows_to_skip = 0;
    r->warmup_ended = true;
    return tk_draws_start_chain(r->draws, r->draws->rows, err);
}

static tokui_status pass_line(reading *r, const tk_line *line, line_kind kind, tokui_error *err)
{
    if (kind == HEADER) {
        TK_TRY(end_part(r, err));
        return start_part(r, err);
    }
    r->rows_to_skip -= kind == WARMUP;
    r->cut_line = kind == HALF_WRITTEN ? line->number : r->cut_line;
    if (kind != COMMENT || !r->csv->is_stan)
        return TOKUI_OK;
    tk_stan_read_comment(&r->csv->settings, line);
    return tk_stan_ends_warmup(line) && !r->format.columns.has_chain ? end_warmup(r, line, err)
                                                                     : TOKUI_OK;
}

static tokui_status read_batch(reading *r, size_t first, tokui_error *err)
{
    const tk_lines *lines = &r->csv->lines;
    const size_t longest = tk_min_size(RUN_VALUES / r->format.columns.n + 1, MAX_RUN_LENGTH);
    for (size_t i = first; i < lines->count; i++) {
        const line_kind kind = kind_of(r, &lines->batch[i]);
        if (kind == DRAW && i - first < longest)
            continue;
        TK_TRY(parse_run(r, lines->batch + first, i - first, err));
        first = i + (kind != DRAW);
        TK_TRY(pass_line(r, &lines->batch[i], kind, err));
    }
    return parse_run(r, lines->batch + first, lines->count - first, err);
}

static void note_guesses(const reading *r)
{
    const tk_csv *csv = r->csv;
    if (r->format.columns.guessed_row_numbers)
        tk_draws_note(r->draws, "row_numbers",
                      "The first column of %s counts the rows, so it is not taken as an "
                      "observation. Name it 'draw' to silence this.",
                      r->name);
    if (csv->outline.header_is_numbers && csv->outline.width == 1)
        tk_draws_note(r->draws, "numeric_header",
                      "Line %zu of %s is one whole number, and is taken as the header. If it is a "
                      "draw, put a name above it.",
                      csv->outline.header->number, r->name);
}

static tokui_status prepare(reading *r, tokui_error *err)
{
    const tk_csv *csv = r->csv;
    const tk_line *header = csv->outline.header;
    tk_given_draws *draws = r->draws;
    const bool first = draws->chain_count == 0;
    r->format = (tk_row_format){csv->outline.dialect, .from_prior = csv->request->from_prior,
                                .kernels = tk_decimals_kernels_for(tk_isa_best())};
    TK_TRY(blame(r->name,
                 tk_columns_choose(&csv->outline, csv->request->variables, csv->is_stan, &r->arena,
                                   &r->format.columns, first ? &draws->labels : NULL, err),
                 err));
    r->format.labels = draws->labels.shown;
    r->header_length = header ? (size_t)(header->end - header->start) : 0;
    r->header = tk_arena_strndup(&r->arena, header ? header->start : "", r->header_length);
    r->rows_a_task = TASK_CELLS / csv->outline.width + 1;
    r->chains = TK_NEW(&r->arena, double, MAX_RUN_LENGTH);
    r->chain_ids = TK_NEW(&r->arena, double, MAX_CHAIN_IDS);
    if (first) {
        draws->matrix.n = r->format.columns.n;
        draws->has_chains = r->format.columns.has_chain || csv->is_stan;
    }
    note_guesses(r);
    return r->arena.failed ? tk_no_memory(err) : TOKUI_OK;
}

static tokui_status read_all(reading *r, tokui_error *err)
{
    tk_lines *lines = &r->csv->lines;
    const size_t least_rows = 4 * tk_pool_threads(lines->input->pool);
    TK_TRY(prepare(r, err));
    TK_TRY(start_part(r, err));
    for (size_t first = r->csv->outline.body; lines->count > 0; first = 0) {
        TK_TRY(read_batch(r, first, err));
        TK_TRY(tk_lines_next(lines, least_rows, err));
    }
    return end_part(r, err);
}

tokui_status tk_csv_read(tk_csv *csv, tk_given_draws *draws, tokui_error *err)
{
    reading r = {.csv = csv, .draws = draws, .name = csv->lines.input->stream.name};
    const tokui_status status = read_all(&r, err);
    tk_arena_free(&r.arena);
    return status;
}
