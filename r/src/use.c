/* Putting a result and its posterior to use. Models count from 1. */
#include <stdio.h>
#include <string.h>

#include "binding.h"

static const tokui_table *table_or_null(SEXP table)
{
    return Rf_isNull(table) ? NULL : handle_get(table, TABLE);
}

SEXP r_result_render(SEXP handle, SEXP format, SEXP details)
{
    SEXP text = PROTECT(handle_new(TEXT));
    CALL_INTO(text, char, tokui_result_render, handle_get(handle, RESULT), text_of(format),
              Rf_asLogical(details) == TRUE ? TOKUI_RENDER_DETAILS : 0);
    SEXP rendered = Rf_ScalarString(utf8(handle_get(text, TEXT)));
    UNPROTECT(1);
    return rendered;
}

SEXP r_result_fit(SEXP handle, SEXP model, SEXP options, SEXP show_bar)
{
    const tokui_options settings = study_options(options, show_bar);
    SEXP handles = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"result", "posterior", ""}));
    SET_VECTOR_ELT(handles, 0, handle_new(RESULT));
    SET_VECTOR_ELT(handles, 1, handle_new(POSTERIOR));
    tokui_result *result = NULL;
    tokui_posterior *posterior = NULL;
    tokui_error err;
    const tokui_status status =
        tokui_result_fit(handle_get(handle, RESULT), (size_t)Rf_asInteger(model) - 1, &settings,
                         &result, &posterior, &err);
    R_SetExternalPtrAddr(VECTOR_ELT(handles, 0), result);
    R_SetExternalPtrAddr(VECTOR_ELT(handles, 1), posterior);
    check(status, &err);
    UNPROTECT(1);
    return handles;
}

SEXP r_result_predict(SEXP handle, SEXP table, SEXP options, SEXP show_bar)
{
    const tokui_options settings = study_options(options, show_bar);
    SEXP predictions = PROTECT(handle_new(RESULT));
    CALL_INTO(predictions, tokui_result, tokui_result_predict, handle_get(handle, RESULT),
              table_or_null(table), &settings);
    UNPROTECT(1);
    return predictions;
}

typedef struct buffer {
    size_t length;
    Rbyte *bytes; /* NULL while they are only counted */
} buffer;

static int append(void *user, const char *bytes, size_t length)
{
    buffer *self = user;
    if (self->bytes)
        memcpy(self->bytes + self->length, bytes, length);
    self->length += length;
    return 0;
}

/* Twice, as R must not allocate, and so perhaps jump, from within the library. */
SEXP r_result_bytes(SEXP handle)
{
    const tokui_result *result = handle_get(handle, RESULT);
    buffer counted = {0};
    tokui_error err;
    check(tokui_result_save(result, append, &counted, &err), &err);
    SEXP bytes = PROTECT(Rf_allocVector(RAWSXP, (R_xlen_t)counted.length));
    check(tokui_result_save(result, append, &(buffer){0, RAW(bytes)}, &err), &err);
    UNPROTECT(1);
    return bytes;
}

SEXP r_result_load(SEXP bytes)
{
    SEXP handle = PROTECT(handle_new(RESULT));
    CALL_INTO(handle, tokui_result, tokui_result_load, "the stored result",
              (const char *)RAW(bytes), (size_t)Rf_xlength(bytes));
    UNPROTECT(1);
    return handle;
}

SEXP r_result_read(SEXP path)
{
    SEXP handle = PROTECT(handle_new(RESULT));
    CALL_INTO(handle, tokui_result, tokui_result_read, text_of(path));
    UNPROTECT(1);
    return handle;
}

static size_t count_responses(const tokui_posterior *posterior)
{
    size_t count = 0;
    while (tokui_posterior_response(posterior, count))
        count++;
    return count;
}

SEXP r_posterior_responses(SEXP handle)
{
    const tokui_posterior *posterior = handle_get(handle, POSTERIOR);
    SEXP names = PROTECT(Rf_allocVector(STRSXP, (R_xlen_t)count_responses(posterior)));
    for (R_xlen_t r = 0; r < Rf_xlength(names); r++)
        SET_STRING_ELT(names, r, utf8(tokui_posterior_response(posterior, (size_t)r)));
    UNPROTECT(1);
    return names;
}

/* Observations by responses. */
SEXP r_posterior_observed(SEXP handle, SEXP observations)
{
    const tokui_posterior *posterior = handle_get(handle, POSTERIOR);
    SEXP values = PROTECT(
        Rf_allocMatrix(REALSXP, Rf_asInteger(observations), (int)count_responses(posterior)));
    tokui_error err;
    check(tokui_posterior_observed(posterior, REAL(values), &err), &err);
    UNPROTECT(1);
    return values;
}

/* Rows by responses by draws. */
SEXP r_posterior_replicates(SEXP handle, SEXP table, SEXP observations)
{
    const tokui_posterior *posterior = handle_get(handle, POSTERIOR);
    const tokui_table *rows = table_or_null(table);
    SEXP values = PROTECT(Rf_alloc3DArray(
        REALSXP, rows ? (int)tokui_table_rows(rows) : Rf_asInteger(observations),
        (int)count_responses(posterior),
        (int)(tokui_posterior_chains(posterior) * tokui_posterior_draws(posterior))));
    tokui_error err;
    check(tokui_posterior_replicates(posterior, rows, REAL(values), &err), &err);
    UNPROTECT(1);
    return values;
}

static int put(void *user, const char *bytes, size_t length)
{
    return fwrite(bytes, 1, length, user) != length;
}

SEXP r_write_replicates(SEXP handle, SEXP path)
{
    const tokui_posterior *posterior = handle_get(handle, POSTERIOR);
    FILE *file = fopen(R_ExpandFileName(Rf_translateChar(STRING_ELT(path, 0))), "wb");
    tokui_error err = {TOKUI_EIO, "the replicates could not be written"};
    const tokui_status status =
        file ? tokui_posterior_write_replicates(posterior, put, file, &err) : TOKUI_EIO;
    check(file && fclose(file) == 0 ? status : TOKUI_EIO, &err);
    return R_NilValue;
}
