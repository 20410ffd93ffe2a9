/* Putting a result to use without sampling again. These need one that was made with `keep` among
 * its options, or was loaded. They do not depend on its table or its model files. */
#ifndef TOKUI_USE_H
#define TOKUI_USE_H

#include "tokui/fit.h"

/** One of a result's models as tokui_fit would give it, from the draws that were kept. Of the
 *  options, which may be NULL, it heeds `level`, `check`, `figures` and those of threads and
 *  progress. `posterior` may be NULL. Both outlive `result`. The posteriors of one model share it,
 *  so do not call this while another thread uses one. */
TOKUI_API tokui_status tokui_result_fit(const tokui_result *result, size_t model,
                                        const tokui_options *options, tokui_result **fit,
                                        tokui_posterior **posterior, tokui_error *err);

/** The predictive distribution of a table's rows, or if that is NULL of the fitted ones. Several
 *  models are averaged. It heeds `level`, `average` and the options of threads and progress. */
TOKUI_API tokui_status tokui_result_predict(const tokui_result *result, const tokui_table *table,
                                            const tokui_options *options,
                                            tokui_result **predictions, tokui_error *err);

/** Writes the models, their criteria, their draws and the columns that they read. */
TOKUI_API tokui_status tokui_result_save(const tokui_result *result, tokui_writer write, void *user,
                                         tokui_error *err);

/** Reads what that wrote, from a file ("-" is standard input) or from memory, where `name` stands
 *  for it in messages. A damaged or newer one fails with TOKUI_EDATA. The result has the criteria;
 *  tokui_result_fit gives the parameters. */
TOKUI_API tokui_status tokui_result_read(const char *path, tokui_result **result, tokui_error *err);
TOKUI_API tokui_status tokui_result_load(const char *name, const char *bytes, size_t length,
                                         tokui_result **result, tokui_error *err);

#endif
