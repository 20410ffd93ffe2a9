/* The CPU seconds of tokui_loo on one thread, for bindings.py.
 * Usage: bindings FILE CHAINS DRAWS N ORDER, with raw doubles in NumPy's order (c) or R's (r). */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "tokui/loo.h"

static double time_loo(const tokui_log_lik *block)
{
    const tokui_loo_options options = {.size = sizeof options, .threads = 1, .seed = 1};
    tokui_loo *loo = NULL;
    tokui_result *result = NULL;
    const clock_t start = clock();
    const int failed = tokui_loo_new(&options, &loo, NULL) ||
                       tokui_loo_add_observations(loo, block, NULL) ||
                       tokui_loo_finish(loo, &result, NULL);
    tokui_loo_free(loo);
    tokui_result_free(result);
    return failed ? -1 : (double)(clock() - start) / CLOCKS_PER_SEC;
}

int main(int argc, char **argv)
{
    if (argc != 6)
        return EXIT_FAILURE;
    tokui_log_lik block = TOKUI_LOG_LIK_INIT;
    block.chains = strtoul(argv[2], NULL, 10);
    block.draws = strtoul(argv[3], NULL, 10);
    block.observations = strtoul(argv[4], NULL, 10);
    if (argv[5][0] == 'r') {
        block.draw_stride = sizeof(double);
        block.chain_stride = block.draw_stride * (ptrdiff_t)block.draws;
        block.observation_stride = block.chain_stride * (ptrdiff_t)block.chains;
    }
    const size_t count = block.chains * block.draws * block.observations;
    double *values = malloc(count * sizeof *values);
    FILE *file = fopen(argv[1], "rb");
    block.values = values;
    const int ready = values && file && fread(values, sizeof *values, count, file) == count;
    /* The first call warms the caches, as in the other two languages. */
    const double seconds = ready && time_loo(&block) >= 0 ? time_loo(&block) : -1;
    if (file)
        fclose(file);
    free(values);
    printf("%g\n", seconds);
    return seconds < 0;
}
