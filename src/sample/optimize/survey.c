/* Multistart. A mode at w with the covariance L L' has the Laplace mass
 *   density(w) (2 pi)^(dim / 2) det L.
 * A climb has found a new one only if the density dips on the straight line to the nearest that is
 * known. Modes that were hit once suggest as much mass again in others that were not (Good 1953),
 * and each further hit makes that e times less likely. */
#include "sample/optimize/survey.h"

#include <string.h>

#include "base/linalg.h"
#include "base/special.h"

enum { MAX_OPTIMA = 256, BATCH = TK_START_KINDS, LINE_POINTS = 8 };

/* In nats: of a climb, the dip that parts two modes, and how much less mass does not matter. */
static const double TOLERANCE = 1e-3, DIP = 0.3, NEGLIGIBLE = 12;

/* The squared distance in standard deviations within which two points are at one mode. */
static const double SAME_PLACE = 0.5;

/* Nats, and one more a parameter, by which a mode's prior density may top that of the prior's
 * draws.
 */
static const double ABOVE_PRIOR = 8;

/* Of the mass: so much may be unseen in a complete survey. */
static const double UNSEEN = 0.001;

tokui_status tk_survey_start(const tk_model *model, const tk_random *random, tk_survey *survey,
                             tokui_error *err)
{
    *survey = (tk_survey){.beta = 1, .log_mass_dropped = -INFINITY, .neck_log_lik = -INFINITY};
    survey->starts = tk_starts_new(model, random, &survey->arena);
    survey->optima = TK_NEW(&survey->arena, tk_optimum_found, MAX_OPTIMA + 1);
    return survey->arena.failed ? tk_no_memory(err) : TOKUI_OK;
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

static tokui_status prepare(const tk_survey *survey, climb *own, tokui_error *err)
{
    const tk_model *model = tk_smooth_version(survey->starts.model);
    own->work = model->type->work_new(model, &own->arena);
    own->spare = TK_NEW(&own->arena, double, tk_padded(model->dim));
    return own->arena.failed ? tk_no_memory(err) : TOKUI_OK;
}

/* Sets `place` to the known mode at which the climb has ended, or to their count. */
static tokui_status recognise(const tk_survey *survey, climb *own, size_t *place, tokui_error *err)
{
    const tk_model *model = tk_smooth_version(survey->starts.model);
    const size_t dim = model->dim;
    double least = INFINITY;
    *place = survey->count;
    for (size_t k = 0; k < survey->count; k++) {
        for (size_t i = 0; i < dim; i++)
            own->spare[i] = own->end.w[i] - survey->optima[k].mode.w[i];
        tk_solve_lower(survey->optima[k].lower, dim, own->spare);
        /* A needle may stand on a broad mode's top, so heights must agree too. */
        const double distance =
            tk_dot(own->spare, own->spare, dim) +
            pow(fmax(0, own->end.log_density - survey->optima[k].mode.log_density), 2);
        if (distance < least) {
            least = distance;
            *place = k;
        }
    }
    if (least < SAME_PLACE || *place == survey->count)
        return TOKUI_OK;
    const tk_optimum_found *nearest = &survey->optima[*place];
    const double level = fmin(own->end.log_density, nearest->mode.log_density) - DIP;
    bool is_apart = nearest->is_smooth && own->end.log_density > nearest->mode.log_density + DIP;
    for (int k = 1; k < LINE_POINTS && !is_apart; k++) {
        tk_density density;
        for (size_t i = 0; i < dim; i++)
            own->spare[i] = own->end.w[i] + (nearest->mode.w[i] - own->end.w[i]) * k / LINE_POINTS;
        TK_TRY(tk_evaluate(model, own->work, own->spare, &density, err));
        is_apart = !(tk_tempered(density, survey->beta) > level);
    }
    /* A low mode may also stand on the slope of a high one, with a dip too short to be seen. */
    if (is_apart || (own->is_smooth && nearest->is_smooth))
        *place = survey->count;
    return TOKUI_OK;
}

/* Down a funnel the prior's density grows without bound, until it is all rounding error. */
static tokui_status is_in_funnel(const tk_survey *survey, climb *own, const double *w, bool *is_in,
                                 tokui_error *err)
{
    const tk_model *model = tk_smooth_version(survey->starts.model);
    tk_density density;
    TK_TRY(tk_evaluate(model, own->work, w, &density, err));
    *is_in = density.log_prior > survey->starts.highest_prior + (double)model->dim + ABOVE_PRIOR;
    own->is_in_neck = *is_in;
    own->neck_log_lik = density.log_lik;
    return TOKUI_OK;
}

static tokui_status ascend(const tk_survey *survey, double *w, tk_pool *pool, climb *own,
                           tokui_error *err)
{
    const tk_model *model = survey->starts.model;
    tk_maximum top = {-INFINITY, .w = w};
    tk_mode near = {.w = w}, settled;
    size_t place = 0;
    TK_TRY(tk_local_axes(&survey->starts, survey->beta, w, &own->arena, &near.axes, err));
    TK_TRY(tk_maximize_along(tk_smooth_version(model), (tk_powers){1, survey->beta}, &near.axes,
                             TOLERANCE, pool, &top, err));
    bool is_lost = !isfinite(top.value);
    TK_TRY(is_lost ? TOKUI_OK : is_in_funnel(survey, own, w, &is_lost, err));
    if (is_lost)
        return TOKUI_OK;
    own->end = (tk_mode){w, w, top.value, near.axes};
    TK_TRY(recognise(survey, own, &place, err));
    if (place < survey->count && top.value < survey->optima[place].mode.log_density + DIP)
        return TOKUI_OK;
    TK_TRY(tk_local_axes(&survey->starts, survey->beta, w, &own->arena, &near.axes, err));
    TK_TRY(tk_mode_find(model, survey->beta, &near, pool, &own->arena, &settled, err));
    own->is_smooth = settled.w != NULL;
    own->end = settled;
    TK_TRY(is_in_funnel(survey, own, settled.highest, &is_lost, err));
    own->end.w = is_lost ? NULL : settled.highest;
    if (own->is_smooth || is_lost)
        return TOKUI_OK;
    tk_density density;
    TK_TRY(tk_evaluate(tk_smooth_version(model), own->work, own->end.w, &density, err));
    own->end.log_density = tk_tempered(density, survey->beta);
    return tk_local_axes(&survey->starts, survey->beta, own->end.w, &own->arena, &own->end.axes,
                         err);
}

static tk_optimum_found optimum_of(const climb *own, tk_arena *arena)
{
    const size_t dim = own->end.axes.dim;
    tk_optimum_found found = {own->end, own->is_smooth, TK_NEW(arena, double, dim *dim),
                              .log_mass = own->end.log_density + (double)dim * TK_LOG_2PI / 2};
    found.mode.highest = found.mode.w = TK_NEW(arena, double, tk_padded(dim));
    found.mode.axes.forward =
        tk_arena_copy(arena, own->end.axes.forward, dim * dim, sizeof(double));
    if (arena->failed)
        return found;
    memcpy(found.mode.w, own->end.w, dim * sizeof(double));
    for (size_t j = 0; j < dim; j++)
        tk_cholesky_update(
            found.lower, dim,
            memcpy(own->spare, own->end.axes.forward + j * dim, dim * sizeof(double)));
    for (size_t j = 0; j < dim; j++)
        found.log_mass += log(found.lower[j * dim + j]);
    return found;
}

static tokui_status take_in(tk_survey *survey, climb *own, size_t hits, size_t origin,
                            tokui_error *err)
{
    tk_optimum_found *optima = survey->optima;
    size_t place = 0;
    if (own->is_in_neck)
        survey->neck_log_lik = fmax(survey->neck_log_lik, own->neck_log_lik);
    if (!own->end.w || !isfinite(own->end.log_density))
        return TOKUI_OK;
    TK_TRY(recognise(survey, own, &place, err));
    if (place < survey->count && own->end.log_density < optima[place].mode.log_density + DIP) {
        optima[place].hits += hits;
        return TOKUI_OK;
    }
    tk_optimum_found found = optimum_of(own, &survey->arena);
    if (survey->arena.failed)
        return tk_no_memory(err);
    if (!isfinite(found.log_mass))
        return TOKUI_OK;
    found.origin = origin;
    found.hits = hits;
    if (place < survey->count) {
        found.hits += optima[place].hits;
        memmove(optima + place, optima + place + 1, (--survey->count - place) * sizeof found);
    }
    for (place = survey->count++; place > 0 && optima[place - 1].log_mass < found.log_mass; place--)
        optima[place] = optima[place - 1];
    optima[place] = found;
    if (survey->count > MAX_OPTIMA)
        survey->log_mass_dropped = tk_log_sum_exp(
            (double[]){survey->log_mass_dropped, optima[--survey->count].log_mass}, 2);
    return TOKUI_OK;
}

tokui_status tk_survey_add(tk_survey *survey, const tk_mode *mode, tokui_error *err)
{
    climb own = {.end = *mode, .is_smooth = true};
    tokui_status status = prepare(survey, &own, err);
    if (status == TOKUI_OK)
        status = take_in(survey, &own, 0, 0, err);
    tk_arena_free(&own.arena);
    return status;
}

typedef struct batch {
    const tk_survey *survey;
    const double *const *points; /* or NULL, for the survey's own starts */
    tk_pool *pool;
    climb climbs[BATCH];
} batch;

static tokui_status run_climb(void *context, size_t item, size_t thread, tokui_error *err)
{
    (void)thread;
    batch *self = context;
    const tk_survey *survey = self->survey;
    const size_t dim = survey->starts.model->dim;
    climb *own = &self->climbs[item];
    double *w = TK_NEW(&own->arena, double, tk_padded(dim));
    TK_TRY(prepare(survey, own, err));
    if (self->points)
        memcpy(w, self->points[item], dim * sizeof *w);
    else
        TK_TRY(tk_start_at(&survey->starts, survey->climbs + item,
                           survey->count > 0 ? survey->optima->mode.w : NULL, self->pool,
                           &own->arena, w, err));
    return ascend(survey, w, self->pool, own, err);
}

static tokui_status climb_all(tk_survey *survey, const double *const *points, size_t count,
                              tk_pool *pool, tokui_error *err)
{
    tokui_status status = TOKUI_OK;
    for (size_t first = 0; first < count && status == TOKUI_OK; first += BATCH) {
        const size_t size = tk_min_size(BATCH, count - first);
        batch self = {survey, points ? points + first : NULL, .pool = pool};
        status = tk_pool_for(pool, size, run_climb, &self, err);
        for (size_t item = 0; item < size; item++) {
            if (status == TOKUI_OK)
                status =
                    take_in(survey, &self.climbs[item], !points, points ? first + item : 0, err);
            tk_arena_free(&self.climbs[item].arena);
        }
        survey->climbs += points ? 0 : size;
    }
    return status;
}

tokui_status tk_survey_climb_from(tk_survey *survey, const double *const *points, size_t count,
                                  tk_pool *pool, tokui_error *err)
{
    return climb_all(survey, points, count, pool, err);
}

tokui_status tk_survey_search(tk_survey *survey, size_t count, tk_pool *pool, tokui_error *err)
{
    return climb_all(survey, NULL, count, pool, err);
}

tokui_status tk_survey_complete(tk_survey *survey, size_t most, tk_pool *pool, tokui_error *err)
{
    while (survey->climbs < most && tk_survey_unseen(survey) > UNSEEN)
        TK_TRY(tk_survey_search(
            survey, tk_min_size(survey->climbs / 2 + BATCH, most - survey->climbs), pool, err));
    return TOKUI_OK;
}

double tk_survey_log_mass(const tk_survey *survey)
{
    double total = survey->log_mass_dropped;
    for (size_t k = 0; k < survey->count; k++)
        total = tk_log_sum_exp((double[]){total, survey->optima[k].log_mass}, 2);
    return total;
}

double tk_survey_unseen(const tk_survey *survey)
{
    const double total = tk_survey_log_mass(survey);
    double unseen = exp(survey->log_mass_dropped - total);
    for (const tk_optimum_found *own = survey->optima; own < survey->optima + survey->count; own++)
        unseen += exp(own->log_mass - total + 1 - fmax(1, (double)own->hits));
    return unseen;
}

size_t tk_survey_weighty(const tk_survey *survey)
{
    size_t count = 0;
    while (count < survey->count &&
           survey->optima[count].log_mass > survey->optima->log_mass - NEGLIGIBLE)
        count++;
    return count;
}

size_t tk_survey_smooth(const tk_survey *survey)
{
    size_t count = 0;
    for (size_t k = 0; k < tk_survey_weighty(survey); k++)
        count += survey->optima[k].is_smooth;
    return count;
}

tokui_status tk_survey_at(const tk_survey *posterior, double beta, tk_pool *pool,
                          tk_survey *tempered, tokui_error *err)
{
    const double *points[MAX_OPTIMA];
    *tempered = (tk_survey){.starts = posterior->starts,
                            beta,
                            .log_mass_dropped = -INFINITY,
                            .neck_log_lik = -INFINITY};
    if (!(tempered->optima = TK_NEW(&tempered->arena, tk_optimum_found, MAX_OPTIMA + 1)))
        return tk_no_memory(err);
    for (size_t k = 0; k < posterior->count; k++)
        points[k] = posterior->optima[k].mode.w;
    TK_TRY(climb_all(tempered, points, posterior->count, pool, err));
    /* A plateau of the posterior may be a mode here. */
    return climb_all(tempered, NULL, tk_min_size(posterior->climbs, 2 * (size_t)BATCH), pool, err);
}
