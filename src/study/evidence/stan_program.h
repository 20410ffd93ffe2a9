/* An outline of a Stan program: its parameters, and the densities that it adds to the target. The
 * text is taken to have passed Stan's compiler; of anything else the outline is merely poor. */
#ifndef TK_STUDY_EVIDENCE_STAN_PROGRAM_H
#define TK_STUDY_EVIDENCE_STAN_PROGRAM_H

#include "base/arena.h"

/* A run of tokens. */
typedef struct tk_stan_span {
    const char *const *tokens;
    size_t count;
} tk_stan_span;

typedef struct tk_stan_parameter {
    const char *name, *type;   /* such as "real" or "simplex", of an array's elements */
    tk_stan_span lower, upper; /* empty where there is no such bound */
} tk_stan_parameter;

/* `variate ~ family(arguments)`, or `family_lpdf(variate | arguments)`. */
typedef struct tk_stan_density {
    const char *family;
    tk_stan_span variate, arguments;
    tk_stan_span statement; /* with the next one, if that has no density of its own */
    size_t line;
    bool is_propto; /* written so that Stan may leave out its constant */
    bool is_in_function;
} tk_stan_density;

typedef struct tk_stan_program {
    size_t parameter_count, density_count;
    tk_stan_parameter *parameters;
    tk_stan_density *densities;
    bool has_include;
} tk_stan_program;

/* Check the arena. O(length of the text). */
tk_stan_program tk_stan_outline(const char *text, tk_arena *arena);

/* The tokens before the first `stop` outside any brackets, or before a bracket that closes. */
tk_stan_span tk_stan_until(tk_stan_span span, const char *stop);

/* What follows the first `count` tokens, if anything. */
tk_stan_span tk_stan_after(tk_stan_span span, size_t count);

bool tk_stan_is(tk_stan_span span, size_t at, const char *token);

#endif
