/* log |Γ(x)| from any thread: POSIX's lgamma writes the sign to a global. */
#ifndef TK_PLATFORM_GAMMA_H
#define TK_PLATFORM_GAMMA_H

#include <math.h>

static inline double tk_reentrant_lgamma(double x)
{
#ifdef _WIN32
    return lgamma(x);
#else
    int sign = 0;
    return lgamma_r(x, &sign);
#endif
}

#endif
