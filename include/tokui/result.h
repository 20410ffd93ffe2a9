/* The findings of tokui_compare and its kin. Models count from 0, in the order given. Strings and
 * arrays that come back without a `char **` live as long as the result. */
#ifndef TOKUI_RESULT_H
#define TOKUI_RESULT_H

#include "tokui/core.h"

typedef struct tokui_result tokui_result;

/* Flags for tokui_result_json. */
enum { TOKUI_JSON_POINTWISE = 1 /* add the values of each observation */ };

/* Flags for tokui_result_render. */
enum { TOKUI_RENDER_DETAILS = 1 /* every table, and the priors */ };

TOKUI_API size_t tokui_result_observations(const tokui_result *result);
TOKUI_API size_t tokui_result_models(const tokui_result *result);

/** NULL past the last model. */
TOKUI_API const char *tokui_result_name(const tokui_result *result, size_t model);

/** An estimate by its JSON key, such as "free_energy", "mcse_free_energy" or "se_elpd_loo".
 *  What is null or absent in the JSON is NaN. An unknown key fails with TOKUI_EINVAL. */
TOKUI_API tokui_status tokui_result_number(const tokui_result *result, size_t model,
                                           const char *key, double *value, tokui_error *err);

/** One value an observation, by its key under "pointwise"; NULL where there are none. */
TOKUI_API const double *tokui_result_pointwise(const tokui_result *result, size_t model,
                                               const char *key);

/** What the input calls an observation or a group, counting from 0; NULL if it has no label. */
TOKUI_API const char *tokui_result_label(const tokui_result *result, size_t model,
                                         size_t observation);

/** Warning number `index` over the whole result, or NULL past the last. Sets `*code`, and `*model`
 *  to the model's name or to NULL; either pointer may be NULL. */
TOKUI_API const char *tokui_result_warning(const tokui_result *result, size_t index,
                                           const char **code, const char **model);

/** Everything, as JSON. Free it with tokui_text_free. */
TOKUI_API tokui_status tokui_result_json(const tokui_result *result, unsigned flags, char **text,
                                         tokui_error *err);

/** The verdict and the main tables in 100 columns, without the warnings. Free it with
 *  tokui_text_free. */
TOKUI_API tokui_status tokui_result_text(const tokui_result *result, char **text, tokui_error *err);

/** The same as "text"; its tables as "markdown" or "latex"; its main table as "csv"; or "methods",
 *  a paragraph for a paper with its references. Free it with tokui_text_free. */
TOKUI_API tokui_status tokui_result_render(const tokui_result *result, const char *format,
                                           unsigned flags, char **text, tokui_error *err);

TOKUI_API void tokui_result_free(tokui_result *result);

#endif
