/* The repeats as CSV, saved as they end so that a run can resume.
 *
 * They are appended to PATH.partial. At the end PATH is written in order, and the other removed. */
#ifndef TK_STUDY_SIMULATE_JOURNAL_H
#define TK_STUDY_SIMULATE_JOURNAL_H

#include <stdio.h>

#include "study/simulate/simulation.h"

/* Starts as {0}, and then every function but tk_journal_open does nothing. */
typedef struct tk_journal {
    tk_arena arena;
    const char *path, *partial;
    FILE *stream;
} tk_journal;

/* Takes in the jobs that earlier runs saved, and marks them in `done`. Refuses a file of any other
 * run, and leaves alone one that has every job. Close the journal after a failure too. */
tokui_status tk_journal_open(tk_journal *journal, const char *path, tokui_simulation *simulation,
                             bool *done, tokui_error *err);

tokui_status tk_journal_add(tk_journal *journal, const tokui_simulation *simulation, size_t job,
                            tokui_error *err);

/* Once every job is done. */
tokui_status tk_journal_finish(tk_journal *journal, const tokui_simulation *simulation,
                               tokui_error *err);

void tk_journal_close(tk_journal *journal);

#endif
