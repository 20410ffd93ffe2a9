/* The formats that draws come in. Each reader's errors name the file and the place. */
#ifndef TK_DATA_DRAWS_READERS_H
#define TK_DATA_DRAWS_READERS_H

#include "data/draws/draws.h"

/* NumPy's .npy: draw by observation, or chain by draw by observation. */
tokui_status tk_read_npy(tk_draws_input *input, tk_given_draws *draws, tokui_error *err);

/* ArviZ's NetCDF-4, from its group log_likelihood. */
tokui_status tk_read_netcdf(tk_draws_input *input, const tk_draws_request *request,
                            tk_given_draws *draws, tokui_error *err);

/* A file of any format whose start has been looked at. */
typedef struct tk_draws_file tk_draws_file;

/* "-" is standard input. Reading advances the pool by `share`. */
tokui_status tk_draws_file_open(const char *path, const tk_draws_request *request, tk_pool *pool,
                                double share, tk_draws_file **file, tokui_error *err);

/* Whether it is Stan CSV, and so can be one of several chains. */
bool tk_draws_file_is_chain(const tk_draws_file *file);

/* Reads into empty `draws`, or adds a chain to the chains that are there. */
tokui_status tk_draws_file_read(tk_draws_file *file, tk_given_draws *draws, tokui_error *err);

/* Completes the matrix after the last file. */
tokui_status tk_draws_complete(tk_given_draws *draws, tokui_error *err);

void tk_draws_file_close(tk_draws_file *file);

#endif
