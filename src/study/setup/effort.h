/* A limit on the exact algebra that is counted, not timed, so that a seed fixes the result. */
#ifndef TK_STUDY_SETUP_EFFORT_H
#define TK_STUDY_SETUP_EFFORT_H

#include "base/pool.h"
#include "theory/threshold.h"

/* The algebra's steps in about a second. */
enum { TK_WORK_PER_SECOND = 8000000 };

/* An effort that uses up `*work`, and ends if the pool is asked to stop. */
tk_effort tk_counted_effort(int64_t *work, tk_pool *pool);

#endif
