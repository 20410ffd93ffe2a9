/* The progress bar, and stopping on a signal. */
#include <signal.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

#include "command.h"

enum { BAR_WIDTH = 30 };

static atomic_bool started, interrupted;
static bool drawn;
static struct timespec start;

/* A library call hears the first signal, and stops. Any other ends the program the usual way. */
static void note_signal(int number)
{
    if (started && !atomic_exchange(&interrupted, true))
        return;
    remove_temporary_files();
    signal(number, SIG_DFL);
    raise(number);
}

void catch_signals(void)
{
    const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction action = {.sa_handler = note_signal}, before;
    for (size_t s = 0; s < sizeof signals / sizeof *signals; s++)
        if (sigaction(signals[s], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(signals[s], &action, NULL);
    /* Then a closed pipe or a size limit is an error like any other. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

int show_progress(void *user, double done)
{
    const arguments *read = user;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    if (!atomic_exchange(&started, true))
        start = now;
    const double seconds =
        (double)(now.tv_sec - start.tv_sec) + (double)(now.tv_nsec - start.tv_nsec) / 1e9;
    if (seconds > 0.3 && !read->quiet && isatty(STDERR_FILENO)) {
        const int filled = (int)(done * BAR_WIDTH);
        fprintf(stderr, "\r[%.*s%*s] %3.0f%%  %.0f s", filled, "##############################",
                BAR_WIDTH - filled, "", 100 * done, seconds);
        drawn = true;
    }
    return interrupted;
}

void clear_progress(void)
{
    if (drawn)
        fputs("\r\033[K", stderr);
    drawn = false;
}
