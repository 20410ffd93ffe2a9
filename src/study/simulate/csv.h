/* A simulation's repeats as lines of CSV, written and read back. */
#ifndef TK_STUDY_SIMULATE_CSV_H
#define TK_STUDY_SIMULATE_CSV_H

#include "base/text.h"
#include "study/simulate/simulation.h"

/* One line for each candidate. */
void tk_csv_write_job(const tokui_simulation *self, size_t job, tk_text *text);

/* The header, and the jobs that are `done`; all of them if that is NULL. */
void tk_csv_write_jobs(const tokui_simulation *self, const bool *done, tk_text *text);

bool tk_csv_is_header(const char *line);

/* Takes in the outcome of candidate `model`. The first candidate's line sets `*job`, and the others
 * must agree with it. Returns what is wrong with the line, or NULL. */
const char *tk_csv_read_line(tokui_simulation *self, const char *line, size_t model, size_t *job);

#endif
