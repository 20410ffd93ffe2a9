/* The processes of one run: cli/alone.c for tokui, and cli/mpi/ranks.c for tokui-mpi. */
#ifndef CLI_RANKS_H
#define CLI_RANKS_H

#include "tokui/cluster.h"

/* Calls `program` on the ranks that the command line needs. Returns the exit status. */
int run_on_ranks(int argc, char **argv, int (*program)(int argc, char **argv));

/* NULL for a lone process. */
const tokui_cluster *all_ranks(void);

#endif
