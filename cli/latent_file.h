/* The file of fit --latent. */
#ifndef CLI_LATENT_FILE_H
#define CLI_LATENT_FILE_H

#include <stdbool.h>

#include "tokui/fit.h"

/* Of the table's rows, or if that is NULL of the fitted ones. False sets `err`. */
bool write_latent(const tokui_posterior *posterior, const tokui_table *table, const char *path,
                  tokui_error *err);

#endif
