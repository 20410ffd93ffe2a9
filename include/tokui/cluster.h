/* Sharing one call among processes, over any transport. cli/mpi/ranks.c does it over MPI.
 *
 * Every rank makes the same call with the same arguments. Rank 0 hands out the work as the others
 * come free, and gets the result; on the others the result is NULL. If the call fails on one rank
 * before the work is handed out, the others wait until their `probe` fails. */
#ifndef TOKUI_CLUSTER_H
#define TOKUI_CLUSTER_H

#include "tokui/core.h"

/** Each function runs on the calling thread, and returns 0, or nonzero to end the call. Messages
 *  between two ranks must arrive in order. */
typedef struct tokui_cluster {
    size_t size;
    size_t rank, ranks;
    void *user;
    int (*send)(void *user, size_t to, const void *bytes, size_t length);
    /** Without waiting, the sender and length of a message that has come; a length of 0 if none. */
    int (*probe)(void *user, size_t *from, size_t *length);
    int (*receive)(void *user, size_t from, void *bytes, size_t length);
} tokui_cluster;
#define TOKUI_CLUSTER_INIT                                                                         \
    {                                                                                              \
        .size = sizeof(tokui_cluster)                                                              \
    }

#endif
