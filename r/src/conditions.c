/* Errors, interrupts and the progress bar. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>
#include <time.h>

#include "binding.h"

enum { BAR_WIDTH = 16, NAME_WIDTH = 28, LINE_WIDTH = 79, QUIET_SECONDS = 1 };

/* R runs one call at a time. */
static struct {
    time_t start;
    int drawn;
    bool is_interrupted;
} bar;

/* An error's way out of R code that the library called, held until the library has returned. */
static struct {
    SEXP token;
    bool is_held;
} exit_path;

static void catch_exit(void *place, Rboolean is_leaving)
{
    if (is_leaving)
        longjmp(*(jmp_buf *)place, 1);
}

bool run_in_callback(SEXP (*body)(void *), void *data)
{
    jmp_buf place;
    if (exit_path.is_held)
        return false;
    if (setjmp(place)) {
        exit_path.is_held = true;
        return false;
    }
    R_UnwindProtect(body, data, catch_exit, &place, exit_path.token);
    return true;
}

/* This is also where R enforces setTimeLimit(). */
static SEXP poll(void *unused)
{
    (void)unused;
    R_CheckUserInterrupt();
    return R_NilValue;
}

static SEXP note_interrupt(SEXP condition, void *unused)
{
    (void)unused;
    bar.is_interrupted = true;
    return condition;
}

/* An interrupt is raised later, with any results so far. */
static SEXP listen(void *unused)
{
    SEXP classes = PROTECT(Rf_mkString("interrupt"));
    R_tryCatch(poll, unused, classes, note_interrupt, NULL, NULL, NULL);
    UNPROTECT(1);
    return R_NilValue;
}

void *watch_start(SEXP show_bar)
{
    if (!exit_path.token)
        R_PreserveObject(exit_path.token = R_MakeUnwindCont());
    bar.start = time(NULL);
    bar.is_interrupted = false;
    return Rf_asLogical(show_bar) == TRUE ? &bar : NULL;
}

int watch_work(void *user, double done, double seconds_left, const char *model, const char *stage)
{
    (void)stage;
    const double seconds = difftime(time(NULL), bar.start);
    if (user && seconds > QUIET_SECONDS) {
        char left[32] = "", line[LINE_WIDTH + 1];
        if (isfinite(seconds_left))
            snprintf(left, sizeof left, ", about %.0f s left", ceil(seconds_left));
        const char *name = !model ? "" : strrchr(model, '/') ? strrchr(model, '/') + 1 : model;
        const int length = snprintf(line, sizeof line, "[%-*.*s] %4.1f%%  %.0f s%s  %.*s",
                                    BAR_WIDTH, (int)(done * BAR_WIDTH), "################",
                                    100 * done, seconds, left, NAME_WIDTH, name);
        REprintf("\r%-*s", LINE_WIDTH, length > 0 ? line : "");
        bar.drawn = 1;
    }
    return !run_in_callback(listen, NULL) || bar.is_interrupted;
}

int watch(void *user, double done)
{
    return watch_work(user, done, NAN, NULL, NULL);
}

void watch_end(void)
{
    if (bar.drawn)
        REprintf("\r%*s\r", LINE_WIDTH, "");
    bar.drawn = 0;
    if (exit_path.is_held) {
        exit_path.is_held = false;
        R_ContinueUnwind(exit_path.token);
    }
}

void check(tokui_status status, const tokui_error *err)
{
    watch_end();
    if (status == TOKUI_OK)
        return;
    SEXP package = PROTECT(R_FindNamespace(PROTECT(Rf_mkString("tokui"))));
    SEXP message = PROTECT(Rf_ScalarString(utf8(err->message)));
    message = PROTECT(status == TOKUI_ENOMEM ? message : r_respell(message));
    Rf_eval(PROTECT(status == TOKUI_ECANCELLED && bar.is_interrupted
                        ? Rf_lang1(Rf_install("interrupt"))
                        : Rf_lang2(Rf_install("fail"), message)),
            package);
    UNPROTECT(5);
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
