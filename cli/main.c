#include <stdio.h>

#include "tokui/core.h"

int main(void)
{
    printf("tokui %s (%s kernels)\n", tokui_version(), tokui_simd());
    return 0;
}
