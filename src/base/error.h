/* Filling in a caller's tokui_error. */
#ifndef TK_BASE_ERROR_H
#define TK_BASE_ERROR_H

#include "platform/compiler.h"
#include "tokui/core.h"

void tk_error_set(tokui_error *err, tokui_status status, const char *format, ...) TK_PRINTF(3, 4);

/* Puts "PREFIX: " before the message that is there. */
void tk_error_prefix(tokui_error *err, const char *format, ...) TK_PRINTF(2, 3);

/* Macros, so that compilers and analysers see which status comes back. */
#define tk_fail(err, status, ...) (tk_error_set(err, status, __VA_ARGS__), (tokui_status)(status))
#define tk_no_memory(err) tk_fail(err, TOKUI_ENOMEM, "out of memory")

/* Returns a failure to the caller. For functions that own nothing, or own it through an arena. */
#define TK_TRY(call)                                                                               \
    do {                                                                                           \
        const tokui_status tk_try_status = (call);                                                 \
        if (tk_try_status != TOKUI_OK)                                                             \
            return tk_try_status;                                                                  \
    } while (0)

#endif
