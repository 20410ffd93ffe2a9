/* The progress bar, and stopping on a signal. */
#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "command.h"

enum { BAR_WIDTH = 16, USUAL_COLUMNS = 80, MAX_LINE = 512 };

/* Seconds: before the bar shows, and before the pace says anything of the time left. */
static const double QUIET_SECONDS = 0.3, SETTLING_SECONDS = 1;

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

bool was_interrupted(void)
{
    return interrupted;
}

static void write_time(double seconds, char *text, size_t size)
{
    const double unit = seconds < 100 ? 1 : seconds < 6000 ? 60 : 3600;
    snprintf(text, size, "%.0f %s", ceil(seconds / unit),
             unit == 1    ? "s"
             : unit == 60 ? "min"
                          : "h");
}

/* Cuts the line to the terminal's width between characters, and disarms control characters. */
static void fit_line(char *line)
{
    struct winsize size = {0};
    size_t left = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col
                                                                                  : USUAL_COLUMNS;
    for (; *line; line++) {
        const unsigned char byte = (unsigned char)*line;
        /* A character of three bytes or more may be two columns wide. */
        const size_t width = byte >= 0xE0 ? 2 : (byte & 0xC0) != 0x80;
        if (width >= left)
            break;
        left -= width;
        if (byte < ' ' || byte == 0x7F)
            *line = '?';
    }
    *line = '\0';
}

static void draw(double done, double seconds, double seconds_left, const char *model,
                 const char *stage)
{
    char line[MAX_LINE], so_far[32], left[32] = "";
    const int filled = (int)(done * BAR_WIDTH), decimals = done < 0.001 ? 2 : done < 0.1;
    const char *name = model ? model : "";
    for (size_t step; name[step = strcspn(name, "/(")] == '/';)
        name += step + 1;
    write_time(seconds, so_far, sizeof so_far);
    if (seconds > SETTLING_SECONDS && isfinite(seconds_left))
        write_time(seconds_left, left, sizeof left);
    snprintf(line, sizeof line, "[%.*s%*s] %3.*f%%  %s%s%s%s  %.200s%s%s", filled,
             "################", BAR_WIDTH - filled, "", decimals,
             done > 0 ? fmax(100 * done, 0.01) : 0, so_far, *left ? ", about " : "", left,
             *left ? " left" : "", name, model && stage ? ": " : "", model && stage ? stage : "");
    fit_line(line);
    fprintf(stderr, "\r%s\033[K", line);
    drawn = true;
}

int show_work(void *user, double done, double seconds_left, const char *model, const char *stage)
{
    const arguments *read = user;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    if (!atomic_exchange(&started, true))
        start = now;
    const double seconds =
        (double)(now.tv_sec - start.tv_sec) + (double)(now.tv_nsec - start.tv_nsec) / 1e9;
    if (seconds > QUIET_SECONDS && !read->quiet && isatty(STDERR_FILENO))
        draw(done, seconds, seconds_left, model, stage);
    return interrupted;
}

int show_progress(void *user, double done)
{
    return show_work(user, done, NAN, NULL, NULL);
}

void clear_progress(void)
{
    if (drawn)
        fputs("\r\033[K", stderr);
    drawn = false;
}
