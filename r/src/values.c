/* Text and JSON, to and from R values. */
#include <jansson.h>

#include "binding.h"

static const char *cell_of(SEXP texts, R_xlen_t index)
{
    SEXP cell = STRING_ELT(texts, index);
    return cell == NA_STRING ? NULL : Rf_translateCharUTF8(cell);
}

const char *text_of(SEXP text)
{
    return Rf_isNull(text) ? NULL : cell_of(text, 0);
}

const char *const *texts_of(SEXP texts)
{
    if (Rf_isNull(texts))
        return NULL;
    const char **cells = (const char **)R_alloc((size_t)Rf_xlength(texts) + 1, sizeof *cells);
    for (R_xlen_t i = 0; i < Rf_xlength(texts); i++)
        cells[i] = cell_of(texts, i);
    return cells;
}

SEXP utf8(const char *text)
{
    return Rf_mkCharCE(text, CE_UTF8);
}

/* With the command's options as R's arguments. */
SEXP r_respell(SEXP message)
{
    SEXP text = PROTECT(handle_new(TEXT));
    CALL_INTO(text, char, tokui_respell, text_of(message), "r");
    SEXP respelt = Rf_ScalarString(utf8(handle_get(text, TEXT)));
    UNPROTECT(1);
    return respelt;
}

static SEXP value_of(json_t *value);

static SEXP list_of_object(json_t *object)
{
    SEXP list = PROTECT(Rf_allocVector(VECSXP, (R_xlen_t)json_object_size(object)));
    SEXP names = PROTECT(Rf_allocVector(STRSXP, Rf_xlength(list)));
    R_xlen_t at = 0;
    for (void *item = json_object_iter(object); item; item = json_object_iter_next(object, item)) {
        SET_STRING_ELT(names, at, utf8(json_object_iter_key(item)));
        SET_VECTOR_ELT(list, at++, value_of(json_object_iter_value(item)));
    }
    Rf_setAttrib(list, R_NamesSymbol, names);
    UNPROTECT(2);
    return list;
}

static SEXP list_of_array(json_t *array)
{
    SEXP list = PROTECT(Rf_allocVector(VECSXP, (R_xlen_t)json_array_size(array)));
    for (R_xlen_t at = 0; at < Rf_xlength(list); at++)
        SET_VECTOR_ELT(list, at, value_of(json_array_get(array, (size_t)at)));
    UNPROTECT(1);
    return list;
}

static SEXP value_of(json_t *value)
{
    if (json_is_object(value))
        return list_of_object(value);
    if (json_is_array(value))
        return list_of_array(value);
    if (json_is_string(value))
        return Rf_ScalarString(utf8(json_string_value(value)));
    if (json_is_boolean(value))
        return Rf_ScalarLogical(json_is_true(value));
    return Rf_ScalarReal(json_is_number(value) ? json_number_value(value) : NA_REAL);
}

SEXP contents_of(SEXP json, SEXP text)
{
    SEXP contents = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"record", "text", ""}));
    SEXP tree = PROTECT(handle_new(JSON));
    json_error_t failure;
    R_SetExternalPtrAddr(tree, json_loads(handle_get(json, TEXT), 0, &failure));
    if (!R_ExternalPtrAddr(tree))
        refuse("cannot read the result: %s", failure.text);
    SET_VECTOR_ELT(contents, 0, value_of(R_ExternalPtrAddr(tree)));
    SET_VECTOR_ELT(contents, 1, Rf_ScalarString(utf8(handle_get(text, TEXT))));
    r_release(tree);
    UNPROTECT(2);
    return contents;
}

const double *numbers_of(SEXP numbers)
{
    return Rf_isNull(numbers) ? NULL : REAL_RO(numbers);
}
