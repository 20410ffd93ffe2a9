#include "platform/console.h"

#include <corecrt_startup.h>
#include <fcntl.h>

#include "platform/windows/system.h"

static bool (*program_carries_on)(void);
static UINT code_page_before;

/* The console outlives the program. */
static void restore_console(void)
{
    if (code_page_before)
        SetConsoleOutputCP(code_page_before);
}

/* Windows' shells leave `*.csv` for the program to expand, which the C library does unless it is in
 * double quotes. The arguments last until the program ends. */
static char **utf8_arguments(int *count)
{
    enum { EXPANDED = 2 }; /* _crt_argv_expanded_arguments, which older headers lack */
    if (_configure_wide_argv(EXPANDED) != 0)
        return NULL;
    *count = __argc;
    char **arguments = calloc((size_t)*count + 1, sizeof *arguments);
    for (int a = 0; arguments && a < *count; a++)
        if (!(arguments[a] = tk_narrow(__wargv[a]))) {
            while (a > 0)
                free(arguments[--a]);
            free(arguments);
            return NULL;
        }
    return arguments;
}

int tk_console_run(int argc, char **argv, int (*program)(int argc, char **argv))
{
    if (!(argv = utf8_arguments(&argc))) {
        fputs("tokui: out of memory\n", stderr);
        return EXIT_FAILURE;
    }
    for (int file = TK_STANDARD_INPUT; file <= TK_STANDARD_ERROR; file++)
        _setmode(file, _O_BINARY);
    /* Unbuffered, a character of several bytes would reach the console in pieces. */
    setvbuf(stdout, NULL, _IOFBF, BUFSIZ);
    code_page_before = GetConsoleOutputCP();
    SetConsoleOutputCP(CP_UTF8);
    const int status = program(argc, argv);
    fflush(stdout);
    restore_console();
    return status;
}

static BOOL WINAPI handle(DWORD event)
{
    /* After any other event, Windows ends the program as soon as this returns. */
    const bool may_go_on = event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT;
    while (program_carries_on())
        if (may_go_on)
            return TRUE;
    restore_console();
    return FALSE;
}

void tk_console_on_interrupt(bool (*carries_on)(void))
{
    program_carries_on = carries_on;
    SetConsoleCtrlHandler(handle, TRUE);
}

size_t tk_console_columns(void)
{
    const HANDLE console = GetStdHandle(STD_ERROR_HANDLE);
    CONSOLE_SCREEN_BUFFER_INFO screen;
    DWORD mode = 0;
    if (!GetConsoleMode(console, &mode) ||
        !SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING) ||
        !GetConsoleScreenBufferInfo(console, &screen))
        return 0;
    return (size_t)screen.srWindow.Right - (size_t)screen.srWindow.Left + 1;
}
