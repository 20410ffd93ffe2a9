/* Draws from a model graph: parameters from their prior, and responses given parameters. */
#ifndef TK_LANGUAGE_SIMULATION_H
#define TK_LANGUAGE_SIMULATION_H

#include "criteria/estimate.h"
#include "model/language/graph/model_graph.h"

/* The nodes to evaluate, in order. */
typedef struct tk_simulation {
    const tk_model_graph *model;
    tk_ref_list for_prior;
    tk_ref_list *for_point, *for_row; /* one a response: its scalars, and what varies by row */
    size_t widest;                    /* simplex or ordered vector */
} tk_simulation;

/* One thread's scratch space. */
typedef struct tk_simulation_work {
    double *values, *vector, *row, *point;
    const double **cells;
    double *tail_indices; /* one a node */
} tk_simulation_work;

/* These two leave their failure in the arena. */
tk_simulation tk_simulation_make(const tk_model_graph *model, tk_arena *arena);
tk_simulation_work tk_simulation_work_make(const tk_simulation *simulation, tk_arena *arena);

void tk_simulate_prior(const tk_simulation *simulation, tk_simulation_work *work, tk_random *random,
                       double *w);

/* Draws again, given the others, the parameters that run over any of these levels. */
void tk_simulate_levels(const tk_simulation *simulation, tk_simulation_work *work,
                        const tk_levels *const *levels, size_t count, tk_random *random, double *w);

/* Turns a point of a non-centred graph into the same point of the centred one. */
void tk_simulation_centre(const tk_simulation *simulation, tk_simulation_work *work, double *w);

/* As the model interface's log_prior_mass. */
tk_estimate tk_simulate_prior_mass(const tk_simulation *simulation, tk_simulation_work *work,
                                   tk_random *random);

/* As the model interface's draw_responses. Where the mean has no formula, as under truncation or
 * `log(y) ~`, the draw stands for it: averaged over a posterior, that is still the predictive
 * mean. A categorical response is the category's place, from 1. */
void tk_simulate_responses(const tk_simulation *simulation, tk_simulation_work *work,
                           const double *const *inputs, size_t n, const double *w,
                           tk_random *random, double *responses, double *means);

/* As the model interface's lower_to_tail_indices. */
void tk_lower_to_tail_indices(const tk_simulation *simulation, tk_simulation_work *work,
                              const double *const *inputs, size_t n, const double *w,
                              double *indices);

#endif
