/* Errors, interrupts and the progress bar. */
#include <stdarg.h>
#include <time.h>

#include "binding.h"

enum { BAR_WIDTH = 30, QUIET_SECONDS = 1 };

/* R runs one call at a time. */
static struct {
    time_t start;
    int drawn;
} bar;

static void poll(void *unused)
{
    (void)unused;
    R_CheckUserInterrupt();
}

void *watch_start(SEXP show_bar)
{
    bar.start = time(NULL);
    return Rf_asLogical(show_bar) == TRUE ? &bar : NULL;
}

int watch(void *user, double done)
{
    const double seconds = difftime(time(NULL), bar.start);
    if (user && seconds > QUIET_SECONDS) {
        REprintf("\r[%-*.*s] %3.0f%%  %.0f s", BAR_WIDTH, (int)(done * BAR_WIDTH),
                 "##############################", 100 * done, seconds);
        bar.drawn = 1;
    }
    /* An interrupt must not jump over the library's frames while its threads run. */
    return !R_ToplevelExec(poll, NULL);
}

void watch_end(void)
{
    if (bar.drawn)
        REprintf("\r%*s\r", BAR_WIDTH + 20, "");
    bar.drawn = 0;
}

void check(tokui_status status, const tokui_error *err)
{
    watch_end();
    if (status == TOKUI_OK)
        return;
    SEXP package = PROTECT(R_FindNamespace(PROTECT(Rf_mkString("tokui"))));
    SEXP message = PROTECT(Rf_ScalarString(utf8(err->message)));
    Rf_eval(PROTECT(status == TOKUI_ECANCELLED ? Rf_lang1(Rf_install("interrupt"))
                                               : Rf_lang2(Rf_install("fail"), message)),
            package);
    UNPROTECT(4);
}

void refuse(const char *format, ...)
{
    tokui_error err = {.status = TOKUI_EINVAL};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err.message, sizeof err.message, format, arguments);
    va_end(arguments);
    check(err.status, &err);
}
