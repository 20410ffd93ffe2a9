/* A run of several processes under mpiexec. Rank 0 speaks for all. */
#include "../ranks.h"

#include <limits.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { WORK_TAG = 1, FAREWELL_TAG, PATIENCE_SECONDS = 10 };

static tokui_cluster world;

static int send_bytes(void *user, size_t to, const void *bytes, size_t length)
{
    (void)user;
    return length > INT_MAX ||
           MPI_Send(bytes, (int)length, MPI_BYTE, (int)to, WORK_TAG, MPI_COMM_WORLD) != MPI_SUCCESS;
}

/* Fails once rank 0 has left. */
static int probe(void *user, size_t *from, size_t *length)
{
    (void)user;
    int there = 0, count = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &there, &status);
    if (there) {
        MPI_Get_count(&status, MPI_BYTE, &count);
        *from = (size_t)status.MPI_SOURCE;
    }
    *length = (size_t)count;
    return there && status.MPI_TAG == FAREWELL_TAG;
}

static int receive_bytes(void *user, size_t from, void *bytes, size_t length)
{
    (void)user;
    return MPI_Recv(bytes, (int)length, MPI_BYTE, (int)from, WORK_TAG, MPI_COMM_WORLD,
                    MPI_STATUS_IGNORE) != MPI_SUCCESS;
}

const tokui_cluster *all_ranks(void)
{
    return world.ranks > 1 ? &world : NULL;
}

/* A failure that rank 0 shares, such as a bad option, is for rank 0 to report. */
static bool await_farewell(bool has_failed)
{
    const double deadline = MPI_Wtime() + PATIENCE_SECONDS;
    for (int there = 0; !there; nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL)) {
        if (has_failed && MPI_Wtime() > deadline)
            return false;
        MPI_Iprobe(0, FAREWELL_TAG, MPI_COMM_WORLD, &there, MPI_STATUS_IGNORE);
    }
    MPI_Recv(NULL, 0, MPI_BYTE, 0, FAREWELL_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return true;
}

/* Holds back what the program prints, unless this rank alone has failed. */
static void follow(int argc, char **argv, int (*program)(int argc, char **argv))
{
    const bool shares = argc > 1 && (!strcmp(argv[1], "simulate") || !strcmp(argv[1], "compare"));
    const int terminal = dup(STDERR_FILENO);
    /* Only rank 0 has the standard input; here a read would wait for ever. */
    FILE *held = freopen("/dev/null", "r", stdin) ? tmpfile() : NULL;
    if (held) {
        dup2(fileno(held), STDOUT_FILENO);
        dup2(fileno(held), STDERR_FILENO);
    }
    const int status = shares ? program(argc, argv) : EXIT_SUCCESS;
    char said[2048] = "";
    if (held) {
        dup2(terminal, STDERR_FILENO);
        rewind(held);
        said[fread(said, 1, sizeof said - 1, held)] = '\0';
        fclose(held);
    }
    if (await_farewell(status != EXIT_SUCCESS))
        return;
    fprintf(stderr, "rank %zu: %s", world.rank, said);
    MPI_Abort(MPI_COMM_WORLD, status);
}

int run_on_ranks(int argc, char **argv, int (*program)(int argc, char **argv))
{
    int support = 0, rank = 0, ranks = 1, status = EXIT_SUCCESS;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &support);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    world = (tokui_cluster){sizeof world, (size_t)rank, (size_t)ranks, NULL,
                            send_bytes,   probe,        receive_bytes};
    if (rank > 0)
        follow(argc, argv, program);
    else
        status = program(argc, argv);
    for (int other = 1; rank == 0 && other < ranks; other++)
        MPI_Send(NULL, 0, MPI_BYTE, other, FAREWELL_TAG, MPI_COMM_WORLD);
    MPI_Finalize();
    return status;
}
