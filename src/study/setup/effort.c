#include "study/setup/effort.h"

#include <math.h>

static int is_cancelled(void *pool, double unused)
{
    (void)unused;
    return tk_pool_poll(pool, NULL) != TOKUI_OK;
}

tk_effort tk_counted_effort(int64_t *work, tk_pool *pool)
{
    return (tk_effort){INFINITY, work, is_cancelled, pool};
}
