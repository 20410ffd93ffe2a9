/* The families that specs name, and a regression as a model file. */
#ifndef TOKUI_FAMILIES_H
#define TOKUI_FAMILIES_H

#include "tokui/compare.h"

/** A family's formula and options in words, or for a NULL name a list of all. Free it with
 *  tokui_text_free. Fails with TOKUI_EINVAL if there is no such family. */
TOKUI_API tokui_status tokui_family_help(const char *name, char **text, tokui_error *err);

/** The text of a model file that is the regression `spec` on this table, priors and all. Of the
 *  options, which may be NULL, it heeds `drop_missing`. Free it with tokui_text_free. Fails with
 *  TOKUI_EINVAL for a family that has no such file, or a spec of several candidates. */
TOKUI_API tokui_status tokui_show_model(const tokui_table *table, const char *spec,
                                        const tokui_options *options, char **text,
                                        tokui_error *err);

#endif
