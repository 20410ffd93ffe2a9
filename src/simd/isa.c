#include "simd/isa.h"

#include <stdlib.h>
#include <strings.h>

#include "platform/processor.h"
#include "tokui/core.h"

static const char *const NAMES[] = {"portable", "avx2", "avx512"};

static tk_isa widest_supported(void)
{
    return tk_has_avx512() ? TK_ISA_AVX512 : tk_has_avx2() ? TK_ISA_AVX2 : TK_ISA_PORTABLE;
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
