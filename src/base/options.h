/* Reading option structs that may come from an older or a newer header. */
#ifndef TK_BASE_OPTIONS_H
#define TK_BASE_OPTIONS_H

#include "base/error.h"

/* Zero-fills what a shorter struct lacks; refuses a longer one with unknown fields set.
 * `given` may be NULL. */
tokui_status tk_options_copy(void *options, size_t size, const void *given, tokui_error *err);

#endif
