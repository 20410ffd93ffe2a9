/* The vector instructions that the processor has and the system supports. Both calls are cheap. */
#ifndef TK_PLATFORM_PROCESSOR_H
#define TK_PLATFORM_PROCESSOR_H

#include <stdbool.h>

/* With FMA. */
bool tk_has_avx2(void);

/* Its parts F and DQ. */
bool tk_has_avx512(void);

#endif
