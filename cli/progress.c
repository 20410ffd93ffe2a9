/* The progress bar, and stopping on a signal. */
#include <math.h>
#include <stdatomic.h>
#include <string.h>

#include "command.h"
#include "platform/clock.h"
#include "platform/console.h"
#include "platform/paths.h"

enum { BAR_WIDTH = 16, MAX_LINE = 512 };

/* Seconds: before the bar shows, and before the pace says anything of the time left. */
static const double QUIET_SECONDS = 0.3, SETTLING_SECONDS = 1;

static atomic_bool started, interrupted;
static bool drawn;
static double start;

/* A library call hears the first signal, and stops. Any other ends the program the usual way. */
static bool carries_on(void)
{
    if (started && !atomic_exchange(&interrupted, true))
        return true;
    remove_temporary_files();
    return false;
}

void catch_signals(void)
{
    tk_console_on_interrupt(carries_on);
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

/* Cuts the line to the terminal's width between characters, and masks control characters. */
static void fit_line(char *line)
{
    size_t left = tk_console_columns();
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
    const char *name = model ? tk_past_folders(model, strcspn(model, "(")) : "";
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
    const double now = tk_elapsed_seconds();
    if (!atomic_exchange(&started, true))
        start = now;
    const double seconds = now - start;
    if (seconds > QUIET_SECONDS && !read->quiet && tk_console_columns() > 0)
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
