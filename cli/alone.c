/* A run of one process. */
#include "ranks.h"

int run_on_ranks(int argc, char **argv, int (*program)(int argc, char **argv))
{
    return program(argc, argv);
}

const tokui_cluster *all_ranks(void)
{
    return NULL;
}
