/* What compilers spell differently. */
#ifndef TK_PLATFORM_COMPILER_H
#define TK_PLATFORM_COMPILER_H

/* Has a function's arguments checked against its format. To GCC on Windows, plain "printf" means
 * the old runtime's, which had no %zu. */
#if defined(_WIN32) && !defined(__clang__)
#define TK_PRINTF(string, first) __attribute__((format(gnu_printf, string, first)))
#else
#define TK_PRINTF(string, first) __attribute__((format(printf, string, first)))
#endif

#endif
