/* Labels for observations that lie on a grid of named dimensions, as in NetCDF and xarray. */
#ifndef TK_DATA_DRAWS_GRID_H
#define TK_DATA_DRAWS_GRID_H

#include "data/draws/observation_labels.h"

enum { TK_MAX_AXES = 16 };

/* With neither integers nor texts, its coordinates count from 0. */
typedef struct tk_grid_axis {
    const char *name;
    size_t length;
    const long long *integers;
    const char *const *texts;
} tk_grid_axis;

/* One variable's observations. The last axis varies fastest. */
typedef struct tk_observation_grid {
    const char *variable;
    size_t ordinal; /* among the model's variables */
    size_t axis_count;
    tk_grid_axis axes[TK_MAX_AXES];
    const char *const *shown; /* each observation's label; NULL writes variable[a,b] */
} tk_observation_grid;

/* Returns whether the coordinates say more than a count from 0 or 1 does. */
bool tk_write_grid_labels(const tk_observation_grid *grid, tk_label_writer *writer);

#endif
