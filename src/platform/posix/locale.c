#include <locale.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

#include "platform/c_locale.h"

/* glibc and musl hand out a static object for "C", so this neither allocates nor fails there. */
tk_host_locale tk_enter_c_locale(void)
{
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return (tk_host_locale){.saved = plain ? uselocale(plain) : (locale_t)0};
}

void tk_leave_c_locale(tk_host_locale host)
{
    if (host.saved)
        freelocale(uselocale(host.saved));
}
