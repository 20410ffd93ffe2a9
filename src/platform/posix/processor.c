#include "platform/processor.h"

#ifdef __x86_64__
#define SUPPORTS(feature) __builtin_cpu_supports(feature)
#else
#define SUPPORTS(feature) false
#endif

bool tk_has_avx2(void)
{
    return SUPPORTS("avx2") && SUPPORTS("fma");
}

bool tk_has_avx512(void)
{
    return SUPPORTS("avx512f") && SUPPORTS("avx512dq");
}
