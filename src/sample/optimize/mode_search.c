/* Multistart. A mode at w with the covariance L L' has the Laplace mass
 *   density(w) (2 pi)^(dim / 2) det L.
 * A climb has found a new one only if the density dips on the straight line to the nearest that is
 * known. Modes that were hit once suggest as much mass again in others that were not (Good 1953),
 * and each further hit makes that e times less likely. */
#include "sample/optimize/mode_search.h"

#include <string.h>

#include "base/linalg.h"
#include "base/special.h"

enum { MAX_OPTIMA = 256, BATCH = TK_START_KINDS, LINE_POINTS = 8 };

/* In nats: of a climb, the dip that parts two modes, and how much less mass does not matter. */
static const double TOLERANCE = 1e-3, DIP = 0.3, NEGLIGIBLE = 12;

/* The squared distance in standard deviations within which two points are at one mode. */
static const double SAME_PLACE = 0.5;

/* Nats, and one more a parameter, by which a mode's prior density may top that of its draws. */
static const double ABOVE_PRIOR = 8;

/* Of the mass: so much may be unseen in a complete search. */
static const double UNSEEN = 0.001;

tokui_status tk_mode_search_start(const tk_model *model, const tk_random *random,
                                  tk_mode_search *modes, tokui_error *err)
{
    *modes = (tk_mode_search){.beta = 1, .log_mass_dropped = -INFINITY, .neck_log_lik = -INFINITY};
    modes->starts = tk_starts_new(model, random, &modes->arena);
    modes->optima = TK_NEW(&modes->arena, tk_found_mode, MAX_OPTIMA + 1);
    return modes->arena.failed ? tk_no_memory(err) : TOKUI_OK;
}

/* One climb, on any thread. */
typedef struct climb {
    tk_arena arena;
    void *work;
    double *spare;
    tk_mode end; /* `w` is NULL where the density is zero all around the start */
    bool is_smooth, is_in_neck;
    double neck_log_lik;
} climb;

static tokui_status prepare(const tk_mode_search *modes, climb *own, tokui_error *err)
{
    const tk_model *model = tk_smooth_version(modes->starts.model);
    own->work = model->type->work_new(model, &own->arena);
    own->spare = TK_NEW(&own->arena, double, tk_padded(model->dim));
    return own->arena.failed ? tk_no_memory(err) : TOKUI_OK;
}

/* Sets `place` to the known mode at which the climb has ended, or to their count. */
static tokui_status recognise(const tk_mode_search *modes, climb *own, size_t *place,
                              tokui_error *err)
{
    const tk_model *model = tk_smooth_version(modes->starts.model);
    const size_t dim = model->dim;
    double least = INFINITY;
    *place = modes->count;
    for (size_t k = 0; k < modes->count; k++) {
        for (size_t i = 0; i < dim; i++)
            own->spare[i] = own->end.w[i] - modes->optima[k].mode.w[i];
        tk_solve_lower(modes->optima[k].lower, dim, own->spare);
        /* A needle may stand on a broad mode's top, so densities must agree too. */
        const double distance =
            tk_dot(own->spare, own->spare, dim) +
            pow(fmax(0, own->end.log_density - modes->optima[k].mode.log_density), 2);
        if (distance < least) {
            least = distance;
            *place = k;
        }
    }
    if (least < SAME_PLACE || *place == modes->count)
        return TOKUI_OK;
    const tk_found_mode *nearest = &modes->optima[*place];
    const double level = fmin(own->end.log_density, nearest->mode.log_density) - DIP;
    bool is_apart = nearest->is_smooth && own->end.log_density > nearest->mode.log_density + DIP;
    for (int k = 1; k < LINE_POINTS && !is_apart; k++) {
        tk_density density;
        for (size_t i = 0; i < dim; i++)
            own->spare[i] = own->end.w[i] + (nearest->mode.w[i] - own->end.w[i]) * k / LINE_POINTS;
        TK_TRY(tk_evaluate(model, own->work, own->spare, &density, err));
        is_apart = !(tk_tempered(density, modes->beta) > level);
    }
    /* A low mode may also stand on the slope of a high one, with a dip too short to be seen. */
    if (is_apart || (own->is_smooth && nearest->is_smooth))
        *place = modes->count;
    return TOKUI_OK;
}

/* Down a funnel the prior's density grows without bound, until it is all rounding error. */
static tokui_status is_in_funnel(const tk_mode_search *modes, climb *own, const double *w,
                                 bool *is_in, tokui_error *err)
{
    const tk_model *model = tk_smooth_version(modes->starts.model);
    tk_density density;
    TK_TRY(tk_evaluate(model, own->work, w, &density, err));
    *is_in = density.log_prior > modes->starts.highest_prior + (double)model->dim + ABOVE_PRIOR;
    own->is_in_neck = *is_in;
    own->neck_log_lik = density.log_lik;
    return TOKUI_OK;
}

static tokui_status ascend(const tk_mode_search *modes, double *w, tk_pool *pool, climb *own,
                           tokui_error *err)
{
    const tk_model *model = modes->starts.model;
    tk_maximum top = {-INFINITY, .w = w};
    tk_mode near = {.w = w}, settled;
    size_t place = 0;
    TK_TRY(tk_local_axes(&modes->starts, modes->beta, w, &own->arena, &near.axes, err));
    TK_TRY(tk_maximize_along(tk_smooth_version(model), (tk_powers){1, modes->beta}, &near.axes,
                             TOLERANCE, pool, &top, err));
    bool is_lost = !isfinite(top.value);
    TK_TRY(is_lost ? TOKUI_OK : is_in_funnel(modes, own, w, &is_lost, err));
    if (is_lost)
        return TOKUI_OK;
    own->end = (tk_mode){w, w, top.value, near.axes};
    TK_TRY(recognise(modes, own, &place, err));
    if (place < modes->count && top.value < modes->optima[place].mode.log_density + DIP)
        return TOKUI_OK;
    TK_TRY(tk_local_axes(&modes->starts, modes->beta, w, &own->arena, &near.axes, err));
    TK_TRY(tk_mode_find(model, modes->beta, &near, pool, &own->arena, &settled, err));
    own->is_smooth = settled.w != NULL;
    own->end = settled;
    TK_TRY(is_in_funnel(modes, own, settled.highest, &is_lost, err));
    own->end.w = is_lost ? NULL : settled.highest;
    if (own->is_smooth || is_lost)
        return TOKUI_OK;
    tk_density density;
    TK_TRY(tk_evaluate(tk_smooth_version(model), own->work, own->end.w, &density, err));
    own->end.log_density = tk_tempered(density, modes->beta);
    return tk_local_axes(&modes->starts, modes->beta, own->end.w, &own->arena, &own->end.axes, err);
}

static tk_found_mode optimum_of(const climb *own, tk_arena *arena)
{
    const size_t dim = own->end.axes.dim;
    tk_found_mode found = {own->end, own->is_smooth, TK_NEW(arena, double, dim *dim),
                           .log_mass = own->end.log_density + (double)dim * TK_LOG_2PI / 2};
    found.mode.highest = found.mode.w = TK_NEW(arena, double, tk_padded(dim));
    found.mode.axes.forward =
        tk_arena_copy(arena, own->end.axes.forward, dim * dim, sizeof(double));
    if (arena->failed)
        return found;
    memcpy(found.mode.w, own->end.w, dim * sizeof(double));
    tk_axes_cholesky(&own->end.axes, own->spare, found.lower);
    for (size_t j = 0; j < dim; j++)
        found.log_mass += log(found.lower[j * dim + j]);
    return found;
}

static tokui_status take_in(tk_mode_search *modes, climb *own, size_t hits, size_t origin,
                            tokui_error *err)
{
    tk_found_mode *optima = modes->optima;
    size_t place = 0;
    if (own->is_in_neck)
        modes->neck_log_lik = fmax(modes->neck_log_lik, own->neck_log_lik);
    if (!own->end.w || !isfinite(own->end.log_density))
        return TOKUI_OK;
    TK_TRY(recognise(modes, own, &place, err));
    if (place < modes->count && own->end.log_density < optima[place].mode.log_density + DIP) {
        optima[place].hits += hits;
        return TOKUI_OK;
    }
    tk_found_mode found = optimum_of(own, &modes->arena);
    if (modes->arena.failed)
        return tk_no_memory(err);
    if (!isfinite(found.log_mass))
        return TOKUI_OK;
    found.origin = origin;
    found.hits = hits;
    if (place < modes->count) {
        found.hits += optima[place].hits;
        memmove(optima + place, optima + place + 1, (--modes->count - place) * sizeof found);
    }
    for (place = modes->count++; place > 0 && optima[place - 1].log_mass < found.log_mass; place--)
        optima[place] = optima[place - 1];
    optima[place] = found;
    if (modes->count > MAX_OPTIMA)
        modes->log_mass_dropped =
            tk_log_sum_exp((double[]){modes->log_mass_dropped, optima[--modes->count].log_mass}, 2);
    return TOKUI_OK;
}

tokui_status tk_mode_search_add(tk_mode_search *modes, const tk_mode *mode, tokui_error *err)
{
    climb own = {.end = *mode, .is_smooth = true};
    tokui_status status = prepare(modes, &own, err);
    if (status == TOKUI_OK)
        status = take_in(modes, &own, 0, 0, err);
    tk_arena_free(&own.arena);
    return status;
}

typedef struct batch {
    const tk_mode_search *modes;
    const double *const *points; /* or NULL, for the search's own starts */
    tk_pool *pool;
    climb climbs[BATCH];
} batch;

static tokui_status run_climb(void *context, size_t item, size_t thread, tokui_error *err)
{
    (void)thread;
    batch *self = context;
    const tk_mode_search *modes = self->modes;
    const size_t dim = modes->starts.model->dim;
    climb *own = &self->climbs[item];
    double *w = TK_NEW(&own->arena, double, tk_padded(dim));
    TK_TRY(prepare(modes, own, err));
    if (self->points)
        memcpy(w, self->points[item], dim * sizeof *w);
    else
        TK_TRY(tk_start_at(&modes->starts, modes->climbs + item,
                           modes->count > 0 ? modes->optima->mode.w : NULL, self->pool, &own->arena,
                           w, err));
    return ascend(modes, w, self->pool, own, err);
}

static tokui_status climb_all(tk_mode_search *modes, const double *const *points, size_t count,
                              tk_pool *pool, tokui_error *err)
{
    tokui_status status = TOKUI_OK;
    for (size_t first = 0; first < count && status == TOKUI_OK; first += BATCH) {
        const size_t size = tk_min_size(BATCH, count - first);
        batch self = {modes, points ? points + first : NULL, .pool = pool};
        status = tk_pool_for(pool, size, run_climb, &self, err);
        for (size_t item = 0; item < size; item++) {
            if (status == TOKUI_OK)
                status =
                    take_in(modes, &self.climbs[item], !points, points ? first + item : 0, err);
            tk_arena_free(&self.climbs[item].arena);
        }
        modes->climbs += points ? 0 : size;
    }
    return status;
}

tokui_status tk_mode_search_climb_from(tk_mode_search *modes, const double *const *points,
                                       size_t count, tk_pool *pool, tokui_error *err)
{
    return climb_all(modes, points, count, pool, err);
}

tokui_status tk_mode_search_extend(tk_mode_search *modes, size_t count, tk_pool *pool,
                                   tokui_error *err)
{
    return climb_all(modes, NULL, count, pool, err);
}

tokui_status tk_mode_search_complete(tk_mode_search *modes, size_t max_starts, tk_pool *pool,
                                     tokui_error *err)
{
    while (modes->climbs < max_starts && tk_unseen_mass(modes) > UNSEEN)
        TK_TRY(tk_mode_search_extend(
            modes, tk_min_size(modes->climbs / 2 + BATCH, max_starts - modes->climbs), pool, err));
    return TOKUI_OK;
}

double tk_log_mass_of_modes(const tk_mode_search *modes)
{
    double total = modes->log_mass_dropped;
    for (size_t k = 0; k < modes->count; k++)
        total = tk_log_sum_exp((double[]){total, modes->optima[k].log_mass}, 2);
    return total;
}

double tk_unseen_mass(const tk_mode_search *modes)
{
    const double total = tk_log_mass_of_modes(modes);
    double unseen = exp(modes->log_mass_dropped - total);
    for (const tk_found_mode *own = modes->optima; own < modes->optima + modes->count; own++)
        unseen += exp(own->log_mass - total + 1 - fmax(1, (double)own->hits));
    return unseen;
}

size_t tk_count_major_modes(const tk_mode_search *modes)
{
    size_t count = 0;
    while (count < modes->count &&
           modes->optima[count].log_mass > modes->optima->log_mass - NEGLIGIBLE)
        count++;
    return count;
}

size_t tk_count_smooth_modes(const tk_mode_search *modes)
{
    size_t count = 0;
    for (size_t k = 0; k < tk_count_major_modes(modes); k++)
        count += modes->optima[k].is_smooth;
    return count;
}

tokui_status tk_mode_search_at(const tk_mode_search *posterior, double beta, tk_pool *pool,
                               tk_mode_search *tempered, tokui_error *err)
{
    const double *points[MAX_OPTIMA];
    *tempered = (tk_mode_search){.starts = posterior->starts,
                                 beta,
                                 .log_mass_dropped = -INFINITY,
                                 .neck_log_lik = -INFINITY};
    if (!(tempered->optima = TK_NEW(&tempered->arena, tk_found_mode, MAX_OPTIMA + 1)))
        return tk_no_memory(err);
    for (size_t k = 0; k < posterior->count; k++)
        points[k] = posterior->optima[k].mode.w;
    TK_TRY(climb_all(tempered, points, posterior->count, pool, err));
    /* A plateau of the posterior may be a mode here. */
    return climb_all(tempered, NULL, tk_min_size(posterior->climbs, 2 * (size_t)BATCH), pool, err);
}
