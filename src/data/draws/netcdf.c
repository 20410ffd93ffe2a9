/* ArviZ's NetCDF files. The library is handed bytes, never a path, which it might take for a URL.
 */
#include <string.h>

#include "base/special.h"
#include "base/suggest.h"
#include "data/draws/netcdf_variable.h"
#include "data/draws/readers.h"
#include "platform/memory.h"

enum { SMALL_SLAB = 1 << 17, LARGE_SLAB = 1 << 23 }; /* in values */

typedef struct reading {
    tk_netcdf_group group;
    tk_draws_input *input;
    tk_given_draws *draws;
    tk_given_draws image; /* holds the file's bytes */
    size_t candidate_count, chosen;
    tk_netcdf_variable *candidates, *variables;
    tk_netcdf_coding *codings; /* of the chosen variables */
    size_t chains, length;
} reading;

static tokui_status find_group(reading *r, int file, tokui_error *err)
{
    tk_netcdf_group *group = &r->group;
    if (group->library.inq_grp_ncid(file, "log_likelihood", &group->id) == NC_NOERR)
        return TOKUI_OK;
    int groups = 0;
    TK_NETCDF_TRY(group, inq_grps(file, &groups, NULL), err);
    group->id = file; /* a lone Dataset has its variables at the top */
    if (groups == 0)
        return TOKUI_OK;
    return tk_fail(err, TOKUI_EDATA,
                   "there is no group log_likelihood. In PyMC, call pm.compute_log_likelihood() "
                   "before saving; in ArviZ's converters, pass log_likelihood=");
}

/* Whether the attribute `coordinates` of a variable or of the group has this name in it. */
static bool lists_as_coordinate(const tk_netcdf_group *group, int id, const char *name)
{
    const char *at = tk_netcdf_text(group, id, "coordinates");
    for (size_t length = 0; at && *at; at += length + strspn(at + length, " ")) {
        length = strcspn(at, " ");
        if (length == strlen(name) && memcmp(at, name, length) == 0)
            return true;
    }
    return false;
}

/* Whether xarray takes it for data, rather than for the coordinates of some. */
static bool is_data(const tk_netcdf_group *group, const tk_netcdf_variable *v, int count)
{
    if (!tk_netcdf_is_numeric(v) || (v->axis_count == 1 && strcmp(v->name, v->axes[0].name) == 0))
        return false;
    for (int id = NC_GLOBAL; id < count; id++)
        if (lists_as_coordinate(group, id, v->name))
            return false;
    return true;
}

static tokui_status list_candidates(reading *r, tokui_error *err)
{
    int count = 0;
    TK_NETCDF_TRY(&r->group, inq_nvars(r->group.id, &count), err);
    r->candidates = TK_NEW(r->group.scratch, tk_netcdf_variable, (size_t)count);
    r->variables = TK_NEW(r->group.scratch, tk_netcdf_variable, (size_t)count);
    if (r->group.scratch->failed)
        return tk_no_memory(err);
    for (int id = 0; id < count; id++) {
        tk_netcdf_variable *v = &r->candidates[r->candidate_count];
        TK_TRY(tk_netcdf_describe(&r->group, id, v, err));
        r->candidate_count += v->draw_axis < TK_MAX_AXES && is_data(&r->group, v, count) &&
                              (tk_netcdf_is_real(v) || tk_netcdf_is_packed(&r->group, v));
    }
    if (r->candidate_count == 0)
        return tk_fail(err, TOKUI_EDATA,
                       "no variable of log-likelihoods has a dimension named 'draw'");
    return TOKUI_OK;
}

static tokui_status choose_one(reading *r, const char *name, tokui_error *err)
{
    tk_suggest suggest = {.typed = name};
    for (size_t v = 0; v < r->chosen; v++)
        if (strcmp(name, r->variables[v].name) == 0)
            return TOKUI_OK;
    for (size_t v = 0; v < r->candidate_count; v++) {
        tk_suggest_offer(&suggest, r->candidates[v].name);
        if (strcmp(name, r->candidates[v].name) == 0) {
            r->variables[r->chosen++] = r->candidates[v];
            return TOKUI_OK;
        }
    }
    return tk_fail(err, TOKUI_EDATA, "there is no log-likelihood variable '%s'%s", name,
                   tk_suggest_hint(&suggest));
}

static tokui_status choose(reading *r, const char *requested, tokui_error *err)
{
    size_t count = 0;
    const char **names = tk_split_names(r->group.scratch, requested ? requested : "", &count);
    if (!names)
        return tk_no_memory(err);
    for (size_t i = 0; i < count; i++)
        TK_TRY(choose_one(r, names[i], err));
    if (count > 0 || r->candidate_count == 1)
        return count > 0 ? TOKUI_OK : choose_one(r, r->candidates[0].name, err);
    tk_suggest all = {.typed = ""};
    for (size_t v = 0; v < r->candidate_count; v++) {
        if (strcmp(r->candidates[v].name, TK_DEFAULT_VARIABLE) == 0)
            return choose_one(r, TK_DEFAULT_VARIABLE, err);
        tk_suggest_offer(&all, r->candidates[v].name);
    }
    return tk_fail(err, TOKUI_EDATA,
                   "there are %zu observed variables (%s); choose one with --var %s, or join their "
                   "observations with --var %s,%s",
                   r->candidate_count, all.known, r->candidates[0].name, r->candidates[0].name,
                   r->candidates[1].name);
}

static tokui_status measure(reading *r, tokui_error *err)
{
    for (const tk_netcdf_variable *v = r->variables; v < r->variables + r->chosen; v++) {
        const size_t chains = v->chain_axis < TK_MAX_AXES ? v->axes[v->chain_axis].length : 1;
        const size_t length = v->axes[v->draw_axis].length;
        if (v > r->variables && (chains != r->chains || length != r->length))
            return tk_fail(err, TOKUI_EDATA, "%s and %s differ in their chains or draws",
                           r->variables->name, v->name);
        TK_TRY(tk_matrix_check_shape(chains, length, v->n, err));
        r->chains = chains;
        r->length = length;
        r->draws->matrix.n += v->n;
    }
    r->draws->has_chains = true;
    TK_TRY(tk_matrix_check_shape(r->chains, r->length, r->draws->matrix.n, err));
    return tk_spool_check_room(r->chains * r->length * r->draws->matrix.n * sizeof(double), err);
}

/* Whole chunks where memory allows, so that each is decompressed once. */
static size_t slab_rows(const reading *r)
{
    const size_t n = r->draws->matrix.n;
    size_t chunk[TK_MAX_AXES] = {0};
    int storage = NC_CONTIGUOUS;
    r->group.library.inq_var_chunking(r->group.id, r->variables->id, &storage, chunk);
    const size_t unit = storage == NC_CHUNKED ? tk_max_size(chunk[r->variables->draw_axis], 1) : 1;
    const size_t rows = tk_max_size(SMALL_SLAB / n / unit, 1) * unit;
    return tk_min_size(tk_min_size(rows, LARGE_SLAB / n + 1), r->length);
}

/* Copies one variable's part of `count` rows, wherever the draws are among its axes. */
static tokui_status read_slab(const reading *r, const tk_netcdf_variable *v, size_t chain,
                              size_t first, size_t count, double *slab, double *rows,
                              tokui_error *err)
{
    size_t starts[TK_MAX_AXES], counts[TK_MAX_AXES], inner = 1;
    for (size_t a = 0; a < v->axis_count; a++) {
        starts[a] = a == v->chain_axis ? chain : a == v->draw_axis ? first : 0;
        counts[a] = a == v->chain_axis ? 1 : a == v->draw_axis ? count : v->axes[a].length;
        inner *= a > v->draw_axis ? counts[a] : 1;
    }
    const int code = r->group.library.get_vara_double(r->group.id, v->id, starts, counts, slab);
    TK_TRY(tk_netcdf_check_read(&r->group, v, code, err));
    tk_netcdf_decode(&r->codings[v - r->variables], slab, count * v->n);
    for (size_t outer = 0; outer < v->n; outer += inner)
        for (size_t row = 0; row < count; row++, slab += inner)
            memcpy(rows + row * r->draws->matrix.n + outer, slab, inner * sizeof *slab);
    return TOKUI_OK;
}

static tokui_status read_chain(reading *r, size_t chain, size_t step, double *slab,
                               tokui_error *err)
{
    TK_TRY(tk_draws_start_chain(r->draws, r->draws->rows, err));
    for (size_t first = 0; first < r->length; first += step) {
        const size_t count = tk_min_size(step, r->length - first);
        double *rows = NULL;
        TK_TRY(tk_draws_add_rows(r->draws, count, &rows, err));
        for (size_t v = 0; v < r->chosen; rows += r->variables[v++].n)
            TK_TRY(read_slab(r, &r->variables[v], chain, first, count, slab, rows, err));
        if (r->image.mapping) /* or the pages that were read would add up in resident memory */
            tk_map_release_pages(r->image.mapping, r->image.mapping_size);
        tk_pool_advance(r->input->pool,
                        r->input->share * (double)count / (double)(r->chains * r->length));
        TK_TRY(tk_pool_poll(r->input->pool, err));
    }
    return TOKUI_OK;
}

/* The variable of the same name, or else the group's only one, as Stan's y beside its log_lik. */
static bool find_observed(const tk_netcdf_group *group, const tk_netcdf_variable *of, bool by_name,
                          tk_netcdf_variable *found)
{
    int named = 0, count = 0, others = 0;
    if (group->library.inq_varid(group->id, of->name, &named) == NC_NOERR)
        return tk_netcdf_describe(group, named, found, NULL) == TOKUI_OK;
    group->library.inq_nvars(group->id, &count);
    for (int id = 0; id < count && !by_name && others < 2; id++) {
        tk_netcdf_variable v;
        if (tk_netcdf_describe(group, id, &v, NULL) == TOKUI_OK && is_data(group, &v, count)) {
            *found = v;
            others++;
        }
    }
    return others == 1;
}

/* The criteria do not need the data, so any that are not one an observation are passed over. */
static void read_observed(const reading *r, int file)
{
    tk_netcdf_group group = r->group;
    if (group.library.inq_grp_ncid(file, "observed_data", &group.id) != NC_NOERR)
        return;
    double *values = TK_NEW(&r->draws->arena, double, r->draws->matrix.n), *at = values;
    for (const tk_netcdf_variable *v = r->variables; at && v < r->variables + r->chosen; v++) {
        tk_netcdf_variable data;
        if (!find_observed(&group, v, r->candidate_count > 1, &data) || data.n != v->n ||
            data.chain_axis < TK_MAX_AXES || data.draw_axis < TK_MAX_AXES ||
            tk_netcdf_read_all(&group, &data, at, NULL) != TOKUI_OK)
            return;
        at += v->n;
    }
    r->draws->observed = values;
    r->draws->observed_count = values ? r->draws->matrix.n : 0;
}

static tokui_status read_file(reading *r, int file, const char *requested, tokui_error *err)
{
    TK_TRY(find_group(r, file, err));
    TK_TRY(list_candidates(r, err));
    TK_TRY(choose(r, requested, err));
    TK_TRY(measure(r, err));
    TK_TRY(tk_netcdf_label(&r->group, r->variables, r->chosen, &r->draws->labels, err));
    const size_t step = slab_rows(r);
    double *slab = TK_NEW(r->group.scratch, double, step * r->draws->matrix.n);
    r->codings = TK_NEW(r->group.scratch, tk_netcdf_coding, r->chosen);
    if (r->group.scratch->failed)
        return tk_no_memory(err);
    for (size_t v = 0; v < r->chosen; v++)
        TK_TRY(tk_netcdf_coding_of(&r->group, &r->variables[v], &r->codings[v], err));
    for (size_t chain = 0; chain < r->chains; chain++)
        TK_TRY(read_chain(r, chain, step, slab, err));
    read_observed(r, file);
    return r->group.scratch->failed ? tk_no_memory(err) : TOKUI_OK;
}

static tokui_status load_image(reading *r, void **bytes, size_t *size, tokui_error *err)
{
    tk_given_draws *image = &r->image;
    image->matrix.file = r->input->stream.file;
    *size = r->input->stream.size;
    if (!r->input->in_place) {
        TK_TRY(tk_input_spool(r->input, SIZE_MAX, &image->spool, err));
        TK_TRY(tk_spool_locate(&image->spool, &image->matrix, err));
        *size = tk_spool_length(&image->spool);
    }
    if (!image->matrix.memory)
        TK_TRY(tk_draws_map(image, image->matrix.file, *size, err));
    *bytes = image->mapping ? image->mapping : image->spool.buffer;
    return TOKUI_OK;
}

static tokui_status read_image(reading *r, void *bytes, size_t size, const char *requested,
                               tokui_error *err)
{
    const tk_netcdf *library = &r->group.library;
    int file = 0;
    TK_TRY(tk_netcdf_acquire(&r->group.library, err));
    tokui_status status =
        tk_netcdf_check(library, library->open_mem("draws", NC_NOWRITE, size, bytes, &file), err);
    if (status == TOKUI_OK) {
        status = read_file(r, file, requested, err);
        library->close(file);
    }
    tk_netcdf_release();
    if (status != TOKUI_OK && status != TOKUI_ECANCELLED)
        tk_error_prefix(err, "%s", r->input->stream.name);
    return status;
}

tokui_status tk_read_netcdf(tk_draws_input *input, const tk_draws_request *request,
                            tk_given_draws *draws, tokui_error *err)
{
    reading r = {.input = input, .draws = draws};
    void *bytes = NULL;
    size_t size = 0;
    r.group.scratch = &r.image.arena;
    tokui_status status = load_image(&r, &bytes, &size, err);
    if (status == TOKUI_OK)
        status = read_image(&r, bytes, size, request->variables, err);
    tk_draws_free(&r.image);
    return status;
}
