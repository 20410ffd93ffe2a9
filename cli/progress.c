/* The progress bar, and stopping on a signal. */
#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "command.h"

enum { BAR_WIDTH = 30 };

static volatile sig_atomic_t interrupted;
static bool started, drawn;
static struct timespec start;

static void note_signal(int number)
{
    (void)number;
    interrupted = 1;
}

/* A second signal ends the program the usual way, should the first go unheard. */
static void catch_signals(void)
{
    const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = (int)SA_RESETHAND}, before;
    for (size_t s = 0; s < sizeof signals / sizeof *signals; s++)
        if (sigaction(signals[s], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(signals[s], &action, NULL);
}

int show_progress(void *user, double done)
{
    const arguments *read = user;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    if (!started) {
        started = true;
        start = now;
        catch_signals();
    }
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
