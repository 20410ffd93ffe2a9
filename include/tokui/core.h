/* What every part of libtokui shares: status codes, errors, progress and the version.
 *
 * The library never prints, exits or keeps mutable globals. Every `err` may be NULL, and every
 * `_free` function accepts NULL. Option structs start with their own size and grow at the end:
 * start from the `_INIT` macro, and leave a field at zero for its default. */
#ifndef TOKUI_CORE_H
#define TOKUI_CORE_H

#include <stddef.h>
#include <stdint.h>

#if !defined(_WIN32)
#define TOKUI_VISIBLE __attribute__((visibility("default")))
#elif defined(TOKUI_BUILDING)
#define TOKUI_VISIBLE __declspec(dllexport)
#else
#define TOKUI_VISIBLE
#endif

#ifdef __cplusplus
#define TOKUI_API extern "C" TOKUI_VISIBLE
#else
#define TOKUI_API TOKUI_VISIBLE
#endif

typedef enum tokui_status {
    TOKUI_OK = 0,
    TOKUI_EINVAL,    /* an argument, option or model spec is wrong */
    TOKUI_EDATA,     /* a file's contents are wrong, or past a limit */
    TOKUI_EIO,       /* a file cannot be read or written */
    TOKUI_ENOMEM,    /* out of memory */
    TOKUI_ENUMERIC,  /* the computation broke down */
    TOKUI_ECANCELLED /* the progress callback asked to stop */
} tokui_status;

/** Why a call failed: UTF-8 text that names the file, place and cause. */
typedef struct tokui_error {
    tokui_status status;
    char message[1024];
} tokui_error;

/** Reports the estimated share of the work that is done, from 0 to 1. It runs only on the calling
 *  thread, some twenty times a second. Return nonzero to stop the call with TOKUI_ECANCELLED. */
typedef int (*tokui_progress)(void *user, double done);

/** The same, with an estimate of the time left (NaN until there is one), the name of a model that
 *  is being worked on, and what is being done with it. Either text may be NULL. */
typedef int (*tokui_monitor)(void *user, double done, double seconds_left, const char *model,
                             const char *stage);

/** The library's version, such as "0.1.0". */
TOKUI_API const char *tokui_version(void);

/** The vector kernels in use: "avx512", "avx2" or "portable". The environment variable TOKUI_SIMD
 *  can name a narrower one than the processor offers. */
TOKUI_API const char *tokui_simd(void);

/** Messages and reports name options as the command does. This rewrites one for a caller in
 *  "python" or "r": `--drop-missing` becomes `drop_missing=True`. Free it with tokui_text_free. */
TOKUI_API tokui_status tokui_respell(const char *message, const char *language, char **text,
                                     tokui_error *err);

/** Frees text that the library returned through a `char **`. */
TOKUI_API void tokui_text_free(char *text);

#endif
