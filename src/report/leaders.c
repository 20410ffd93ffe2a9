#include "report/leaders.h"

#include <math.h>

#include "base/special.h"

enum { MAX_WHOLE = 25, LEADERS = 10 };

const tokui_result *tk_leaders_of(const tokui_result *result, tk_arena *arena)
{
    if (result->model_count <= MAX_WHOLE)
        return result;
    tokui_result *view = tk_arena_copy(arena, result, 1, sizeof *result);
    tk_model_result *models = TK_NEW(arena, tk_model_result, LEADERS + 1);
    double *keys = TK_NEW(arena, double, result->model_count);
    if (arena->failed)
        return result;
    for (size_t m = 0; m < result->model_count; m++) {
        const tk_model_result *own = &result->models[m];
        keys[m] = result->best_evidence     ? tk_result_value(own, TK_FREE_ENERGY)
                  : result->best_prediction ? -tk_result_value(own, TK_ELPD_DIFF)
                                            : tk_result_value(own, TK_WBIC);
        keys[m] = isnan(keys[m]) ? INFINITY : keys[m];
    }
    view->whole = result;
    view->models = models;
    view->model_count = LEADERS;
    for (size_t m = 0; m < result->model_count; m++) {
        const tk_model_result *own = &result->models[m];
        const size_t place = tk_min_size(tk_place_among(keys, 1, result->model_count, m), LEADERS);
        if (place == LEADERS && own != result->best_prediction)
            continue;
        models[place] = *own;
        view->model_count += place == LEADERS;
        view->best_evidence = own == result->best_evidence ? &models[place] : view->best_evidence;
        view->best_prediction =
            own == result->best_prediction ? &models[place] : view->best_prediction;
    }
    return view;
}
