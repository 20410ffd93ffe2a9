#include "simd/isa.h"

#include <stdlib.h>
#include <strings.h>

#include "tokui/core.h"

static const char *const NAMES[] = {"portable", "avx2", "avx512"};

static tk_isa widest_supported(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq"))
        return TK_ISA_AVX512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return TK_ISA_AVX2;
#endif
    return TK_ISA_PORTABLE;
}

tk_isa tk_isa_best(void)
{
    const tk_isa widest = widest_supported();
    const char *wanted = getenv("TOKUI_SIMD");
    for (tk_isa isa = TK_ISA_PORTABLE; wanted && isa < widest; isa++)
        if (strcasecmp(wanted, NAMES[isa]) == 0)
            return isa;
    return widest;
}

const char *tokui_simd(void)
{
    return NAMES[tk_isa_best()];
}
