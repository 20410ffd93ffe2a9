/* Tables, compare and fit. */
#include <string.h>

#include "binding.h"

SEXP r_table_read(SEXP path, SEXP options)
{
    const tokui_table_options reading = table_options(options);
    SEXP table = PROTECT(handle_new(TABLE));
    CALL_INTO(table, tokui_table, tokui_table_read, text_of(path), &reading);
    UNPROTECT(1);
    return table;
}

static tokui_status add_column(tokui_table *table, const char *name, SEXP column, tokui_error *err)
{
    if (Rf_isReal(column))
        return tokui_table_add_numbers(table, name, REAL_RO(column), err);
    if (Rf_isLogical(column)) {
        double *values = (double *)R_alloc((size_t)Rf_xlength(column) + 1, sizeof *values);
        for (R_xlen_t row = 0; row < Rf_xlength(column); row++)
            values[row] =
                LOGICAL_ELT(column, row) == NA_LOGICAL ? NA_REAL : LOGICAL_ELT(column, row) != 0;
        return tokui_table_add_logicals(table, name, values, err);
    }
    if (Rf_inherits(column, "tokui_cells"))
        return tokui_table_add_text(table, name, texts_of(column), err);
    if (!Rf_isFactor(column))
        return tokui_table_add_strings(table, name, texts_of(column), err);
    int *codes = (int *)R_alloc((size_t)Rf_xlength(column) + 1, sizeof *codes);
    for (R_xlen_t row = 0; row < Rf_xlength(column); row++)
        codes[row] = INTEGER_ELT(column, row) == NA_INTEGER ? -1 : INTEGER_ELT(column, row) - 1;
    SEXP levels = Rf_getAttrib(column, R_LevelsSymbol);
    return tokui_table_add_levels(table, name, codes, texts_of(levels), (size_t)Rf_xlength(levels),
                                  err);
}

/* Each of the named `columns` holds `rows` doubles, logicals or strings, or is a factor. */
SEXP r_table_new(SEXP name, SEXP rows, SEXP columns)
{
    SEXP handle = PROTECT(handle_new(TABLE));
    CALL_INTO(handle, tokui_table, tokui_table_new, text_of(name), (size_t)Rf_asReal(rows));
    tokui_table *table = handle_get(handle, TABLE);
    const char *const *names = texts_of(Rf_getAttrib(columns, R_NamesSymbol));
    tokui_error err;
    for (R_xlen_t c = 0; c < Rf_xlength(columns); c++)
        check(add_column(table, names[c], VECTOR_ELT(columns, c), &err), &err);
    UNPROTECT(1);
    return handle;
}

/* The result, with any failure that it is given in spite of, and whether that is an interrupt. */
SEXP r_compare(SEXP table, SEXP specs, SEXP options, SEXP show_bar)
{
    tokui_options settings = study_options(options, show_bar);
    settings.partial_results = 1;
    SEXP parts = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"result", "failure", "stopped", ""}));
    SET_VECTOR_ELT(parts, 0, handle_new(RESULT));
    tokui_result *result = NULL;
    tokui_error err;
    const tokui_status status = tokui_compare(handle_get(table, TABLE), texts_of(specs),
                                              (size_t)Rf_xlength(specs), &settings, &result, &err);
    R_SetExternalPtrAddr(VECTOR_ELT(parts, 0), result);
    check(result ? TOKUI_OK : status, &err);
    if (status != TOKUI_OK)
        SET_VECTOR_ELT(parts, 1, Rf_ScalarString(utf8(err.message)));
    SET_VECTOR_ELT(parts, 2, Rf_ScalarLogical(status == TOKUI_ECANCELLED));
    UNPROTECT(1);
    return parts;
}

SEXP r_fit(SEXP table, SEXP spec, SEXP options, SEXP show_bar)
{
    const tokui_options settings = study_options(options, show_bar);
    SEXP handles = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"result", "posterior", ""}));
    SET_VECTOR_ELT(handles, 0, handle_new(RESULT));
    SET_VECTOR_ELT(handles, 1, handle_new(POSTERIOR));
    tokui_result *result = NULL;
    tokui_posterior *posterior = NULL;
    tokui_error err;
    const tokui_status status =
        tokui_fit(handle_get(table, TABLE), text_of(spec), &settings, &result, &posterior, &err);
    R_SetExternalPtrAddr(VECTOR_ELT(handles, 0), result);
    R_SetExternalPtrAddr(VECTOR_ELT(handles, 1), posterior);
    check(status, &err);
    UNPROTECT(1);
    return handles;
}

SEXP r_show_model(SEXP table, SEXP spec, SEXP options, SEXP show_bar)
{
    const tokui_options settings = study_options(options, show_bar);
    SEXP text = PROTECT(handle_new(TEXT));
    CALL_INTO(text, char, tokui_show_model, handle_get(table, TABLE), text_of(spec), &settings);
    SEXP file = Rf_ScalarString(utf8(handle_get(text, TEXT)));
    UNPROTECT(1);
    return file;
}

static SEXP array_of_draws(const tokui_posterior *posterior, int count)
{
    return Rf_alloc3DArray(REALSXP, (int)tokui_posterior_draws(posterior),
                           (int)tokui_posterior_chains(posterior), count);
}

/* Iterations by chains by variables, in the order of the result's parameters. */
SEXP r_posterior_draws(SEXP handle)
{
    const tokui_posterior *posterior = handle_get(handle, POSTERIOR);
    const size_t total = tokui_posterior_chains(posterior) * tokui_posterior_draws(posterior);
    size_t count = 0;
    while (tokui_posterior_name(posterior, count))
        count++;
    SEXP draws = array_of_draws(posterior, (int)count);
    for (size_t p = 0; p < count; p++)
        memcpy(REAL(draws) + p * total, tokui_posterior_values(posterior, p),
               total * sizeof(double));
    return draws;
}

/* Iterations by chains by observations. */
SEXP r_posterior_log_lik(SEXP handle, SEXP observations)
{
    const tokui_posterior *posterior = handle_get(handle, POSTERIOR);
    const size_t total = tokui_posterior_chains(posterior) * tokui_posterior_draws(posterior);
    const size_t n = (size_t)Rf_asInteger(observations);
    SEXP terms = PROTECT(array_of_draws(posterior, (int)n));
    double *row = (double *)R_alloc(n, sizeof *row), *values = REAL(terms);
    tokui_error err;
    for (size_t s = 0; s < total; s++) {
        check(tokui_posterior_log_lik(posterior, s, 1, row, &err), &err);
        for (size_t i = 0; i < n; i++)
            values[i * total + s] = row[i];
        R_CheckUserInterrupt();
    }
    UNPROTECT(1);
    return terms;
}

/* Of a table's rows, or if that is NULL of the fitted ones. */
static SEXP latent_of(SEXP posterior, SEXP table)
{
    SEXP handle = PROTECT(handle_new(LATENT));
    CALL_INTO(handle, tokui_latent, tokui_posterior_latent, handle_get(posterior, POSTERIOR),
              Rf_isNull(table) ? NULL : handle_get(table, TABLE));
    UNPROTECT(1);
    return handle;
}

SEXP r_latent_csv(SEXP posterior, SEXP table)
{
    SEXP handle = PROTECT(latent_of(posterior, table)), text = PROTECT(handle_new(TEXT));
    CALL_INTO(text, char, tokui_latent_csv, handle_get(handle, LATENT));
    SEXP csv = Rf_ScalarString(utf8(handle_get(text, TEXT)));
    UNPROTECT(2);
    return csv;
}

/* A named list of columns. */
SEXP r_posterior_latent(SEXP posterior, SEXP table)
{
    SEXP handle = PROTECT(latent_of(posterior, table));
    const tokui_latent *latent = handle_get(handle, LATENT);
    const size_t rows = tokui_latent_rows(latent);
    R_xlen_t width = 0;
    while (tokui_latent_name(latent, (size_t)width))
        width++;
    SEXP columns = PROTECT(Rf_allocVector(VECSXP, width));
    SEXP names = PROTECT(Rf_allocVector(STRSXP, width));
    for (R_xlen_t c = 0; c < width; c++) {
        SET_STRING_ELT(names, c, utf8(tokui_latent_name(latent, (size_t)c)));
        SET_VECTOR_ELT(columns, c, Rf_allocVector(REALSXP, (R_xlen_t)rows));
        memcpy(REAL(VECTOR_ELT(columns, c)), tokui_latent_values(latent, (size_t)c),
               rows * sizeof(double));
    }
    Rf_setAttrib(columns, R_NamesSymbol, names);
    r_release(handle);
    UNPROTECT(3);
    return columns;
}
