/* What tells one experiment's saved repeats from another's. */
#ifndef TK_STUDY_SIMULATE_FINGERPRINT_H
#define TK_STUDY_SIMULATE_FINGERPRINT_H

#include "study/simulate/trial.h"

/* A checksum of what was asked for, apart from the sizes, the repeats and the threads. It takes in
 * nothing that is computed, so every release must give the same: a new option may join it only
 * where it is set. */
uint32_t tk_fingerprint(const tk_trial_setup *setup);

#endif
