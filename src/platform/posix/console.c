#include "platform/console.h"

#include <signal.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { USUAL_COLUMNS = 80 };

static bool (*program_carries_on)(void);

int tk_console_run(int argc, char **argv, int (*program)(int argc, char **argv))
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    return program(argc, argv);
}

static void handle(int number)
{
    if (program_carries_on())
        return;
    signal(number, SIG_DFL);
    raise(number);
}

/* A signal that the parent ignores, as nohup does SIGHUP, stays ignored. */
void tk_console_on_interrupt(bool (*carries_on)(void))
{
    const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction action = {.sa_handler = handle}, before;
    program_carries_on = carries_on;
    for (size_t s = 0; s < sizeof signals / sizeof *signals; s++)
        if (sigaction(signals[s], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(signals[s], &action, NULL);
}

size_t tk_console_columns(void)
{
    struct winsize size = {0};
    if (!isatty(STDERR_FILENO))
        return 0;
    const bool is_known = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
    return is_known ? size.ws_col : USUAL_COLUMNS;
}
