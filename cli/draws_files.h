/* The files of --draws: Stan CSV, each with the JSON that CmdStanPy wants beside it. */
#ifndef CLI_DRAWS_FILES_H
#define CLI_DRAWS_FILES_H

#include "command.h"
#include "tokui/fit.h"

/* `pattern` is a path; {} in it stands for the chain's number. Both give false with `err` set. */
bool can_write_draws(const char *pattern, tokui_error *err);
bool write_draws(const tokui_posterior *posterior, const char *pattern, arguments *read,
                 tokui_error *err);

#endif
