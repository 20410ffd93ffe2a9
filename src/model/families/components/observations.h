/* Rows as the classes see them, and the two passes over them that every evaluation makes. */
#ifndef TK_MODEL_FAMILIES_COMPONENTS_OBSERVATIONS_H
#define TK_MODEL_FAMILIES_COMPONENTS_OBSERVATIONS_H

#include "model/families/components/components.h"
#include "simd/linear_mixture.h"

typedef struct tk_observations {
    const tk_components *components;
    const tk_linear_mixture_kernels *kernels;
    double *cells;        /* cell_count for each row, as the emissions read them */
    tk_features features; /* with no values where the responses were not read */
    double *base, total_base;
    bool *is_incomplete;              /* see normal_missing.c; NULL where no row is */
    size_t missing_cells, blank_rows; /* of the responses; a blank row has none */
} tk_observations;

tokui_status tk_observe(const tk_components *components, const tk_frame *frame, bool with_responses,
                        tk_arena *arena, tk_observations *rows, tokui_error *err);

/* As the kernels `split` and `gather`, with missing responses integrated out. Without
 * `log_density`, the first returns the sum over its rows, which are at most 128. Neither counts
 * the base. With `random`, the second draws what is missing. */
double tk_observations_split(const tk_observations *rows, const double *theta,
                             const tk_shares *shares, double *scratch, double *log_density);
void tk_observations_gather(const tk_observations *rows, const double *theta,
                            const tk_shares *shares, tk_random *random, double *scratch,
                            double *sums);

#endif
