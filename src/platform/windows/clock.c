#include "platform/clock.h"

#include "platform/windows/system.h"

double tk_elapsed_seconds(void)
{
    LARGE_INTEGER ticks, per_second;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&per_second);
    return (double)ticks.QuadPart / (double)per_second.QuadPart;
}

/* The unit is 100 ns. */
static double seconds_of(FILETIME time)
{
    return (double)((uint64_t)time.dwHighDateTime << 32 | time.dwLowDateTime) / 1e7;
}

double tk_thread_seconds(void)
{
    FILETIME created, ended, kernel = {0}, user = {0};
    GetThreadTimes(GetCurrentThread(), &created, &ended, &kernel, &user);
    return seconds_of(kernel) + seconds_of(user);
}

void tk_sleep(double seconds)
{
    Sleep((DWORD)(seconds * 1e3));
}
