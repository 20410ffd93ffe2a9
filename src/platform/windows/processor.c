/* Windows tells of neither FMA nor DQ. Intel's and AMD's processors with AVX2 have the first, and
 * all with AVX-512 but the Xeon Phi have the second. */
#include "platform/processor.h"

#include "platform/windows/system.h"

bool tk_has_avx2(void)
{
    return IsProcessorFeaturePresent(PF_AVX2_INSTRUCTIONS_AVAILABLE);
}

bool tk_has_avx512(void)
{
    return IsProcessorFeaturePresent(PF_AVX512F_INSTRUCTIONS_AVAILABLE);
}
