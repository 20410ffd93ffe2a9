#include <locale.h>
#include <wchar.h>

#include "platform/c_locale.h"

/* Messages of the C library are not translated here, so only the decimal point can differ. */
tk_host_locale tk_enter_c_locale(void)
{
    if (strcmp(localeconv()->decimal_point, ".") == 0)
        return (tk_host_locale){0};
    tk_host_locale host = {.mode = _configthreadlocale(_ENABLE_PER_THREAD_LOCALE)};
    host.saved = _wcsdup(_wsetlocale(LC_NUMERIC, NULL));
    if (host.saved)
        _wsetlocale(LC_NUMERIC, L"C");
    return host;
}

void tk_leave_c_locale(tk_host_locale host)
{
    if (host.saved)
        _wsetlocale(LC_NUMERIC, host.saved);
    free(host.saved);
    if (host.mode > 0)
        _configthreadlocale(host.mode);
}
