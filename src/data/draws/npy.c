/* NumPy's .npy format, versions 1 to 3. */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "data/draws/readers.h"
#include "platform/files.h"

enum { MAX_HEADER_BYTES = 1 << 16, MAX_AXES = 32 };

typedef struct header {
    size_t length; /* up to the first value */
    char type[16];
    bool fortran_order;
    size_t axes, shape[MAX_AXES];
} header;

/* What follows 'key': in the header's Python dictionary, or NULL. */
static const char *value_of(const char *dictionary, const char *key)
{
    const char *at = strstr(dictionary, key);
    if (!at)
        return NULL;
    at += strlen(key);
    at += strspn(at, "'\" ");
    return *at == ':' ? at + 1 + strspn(at + 1, " ") : NULL;
}

static bool parse_shape(const char *at, header *h)
{
    if (*at++ != '(')
        return false;
    for (at += strspn(at, " "); isdigit((unsigned char)*at) && h->axes < MAX_AXES;) {
        char *end = NULL;
        h->shape[h->axes++] = strtoull(at, &end, 10);
        at = end + strspn(end, "L, ");
    }
    return *at == ')';
}

static bool parse_dictionary(const char *dictionary, header *h)
{
    const char *type = value_of(dictionary, "descr"), *shape = value_of(dictionary, "shape");
    const char *order = value_of(dictionary, "fortran_order");
    if (!type || !shape || !order)
        return false;
    type += *type == '\'' || *type == '"';
    for (size_t i = 0; i + 1 < sizeof h->type && isgraph((unsigned char)type[i]); i++) {
        if (strchr("'\"[", type[i]))
            break;
        h->type[i] = type[i];
    }
    h->fortran_order = strncmp(order, "True", 4) == 0;
    return (h->fortran_order || strncmp(order, "False", 5) == 0) && parse_shape(shape, h);
}

static tokui_status read_header(tk_draws_input *input, tk_arena *arena, header *h, tokui_error *err)
{
    unsigned char start[12] = {0};
    size_t got = 0, more = 0;
    TK_TRY(tk_input_read(input, start, 10, &got, err));
    if (start[6] > 1)
        TK_TRY(tk_input_read(input, start + 10, 2, &more, err));
    const size_t length =
        start[8] | (size_t)start[9] << 8 | (size_t)start[10] << 16 | (size_t)start[11] << 24;
    h->length = got + more + length;
    if (got < 10 || start[6] < 1 || start[6] > 3 || length > MAX_HEADER_BYTES)
        return tk_fail(err, TOKUI_EDATA,
                       "%s: the first bytes of the .npy header are cut or damaged",
                       input->stream.name);
    char *dictionary = TK_NEW(arena, char, length + 1);
    if (!dictionary)
        return tk_no_memory(err);
    TK_TRY(tk_input_read(input, dictionary, length, &got, err));
    if (got < length || !parse_dictionary(dictionary, h))
        return tk_fail(err, TOKUI_EDATA, "%s: the .npy header is %s", input->stream.name,
                       got < length ? "cut short" : "damaged");
    return TOKUI_OK;
}

static tokui_status lay_out(const header *h, tk_matrix *m, tokui_error *err)
{
    const char *code = h->type + (h->type[0] && strchr("<>=|", h->type[0]));
    if (strcmp(code, "f8") != 0 && strcmp(code, "f4") != 0)
        return tk_fail(err, TOKUI_EDATA,
                       "the array's type is '%s', not float32 or float64; save array.astype(float)",
                       h->type[0] ? h->type : "a record");
    if (h->axes < 2 || (h->axes > 3 && h->fortran_order))
        return tk_fail(err, TOKUI_EDATA,
                       "the array has %zu dimension%s; reshape it to (draws, observations) or "
                       "(chains, draws, observations)",
                       h->axes, h->axes == 1 ? "" : "s");
    const size_t draw_axis = h->axes > 2, item = code[1] == '8' ? 8 : 4;
    const size_t chains = draw_axis ? h->shape[0] : 1, draws = h->shape[draw_axis];
    size_t n = 1;
    for (size_t axis = draw_axis + 1; axis < h->axes; axis++)
        if (__builtin_mul_overflow(n, h->shape[axis], &n))
            n = SIZE_MAX;
    TK_TRY(tk_matrix_check_shape(chains, draws, n, err));
    const bool by_column = h->fortran_order;
    *m = (tk_matrix){chains,
                     draws,
                     n,
                     item,
                     .swapped = h->type[0] == (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '<' : '>'),
                     .chain_stride = (ptrdiff_t)(item * (by_column ? 1 : draws * n)),
                     .draw_stride = (ptrdiff_t)(item * (by_column ? chains : n)),
                     .observation_stride = (ptrdiff_t)(item * (by_column ? chains * draws : 1))};
    return TOKUI_OK;
}

static size_t bytes_of(const tk_matrix *m)
{
    return m->chains * m->draws * m->n * m->item_size;
}

/* A mapped file counts as resident memory, so a large one is read piece by piece instead. */
static tokui_status use_in_place(const tk_draws_input *input, size_t offset, tk_given_draws *draws,
                                 tokui_error *err)
{
    if (input->stream.size <= tk_memory_allowance() &&
        tk_draws_map(draws, input->stream.file, input->stream.size, NULL) == TOKUI_OK) {
        draws->matrix.memory = (const char *)draws->mapping + offset;
        return TOKUI_OK;
    }
    draws->matrix.offset = offset;
    draws->matrix.file = tk_file_duplicate(input->stream.file);
    draws->owns_file = draws->matrix.file >= 0;
    return draws->owns_file
               ? TOKUI_OK
               : tk_fail(err, TOKUI_EIO, "cannot read %s: %s", input->stream.name, strerror(errno));
}

tokui_status tk_read_npy(tk_draws_input *input, tk_given_draws *draws, tokui_error *err)
{
    tk_matrix *m = &draws->matrix;
    header h = {0};
    TK_TRY(read_header(input, &draws->arena, &h, err));
    if (lay_out(&h, m, err) != TOKUI_OK ||
        (!input->in_place && tk_spool_check_room(bytes_of(m), err) != TOKUI_OK)) {
        tk_error_prefix(err, "%s", input->stream.name);
        return TOKUI_EDATA;
    }
    draws->has_chains = h.axes > 2;
    if (m->chains > m->draws)
        tk_draws_note(draws, "axis_order",
                      "The array is read as %zu chains of %zu draws. If it is draw by chain, as in "
                      "R, swap its first two axes.",
                      m->chains, m->draws);

    const size_t needed = bytes_of(m);
    if (!input->in_place)
        TK_TRY(tk_input_spool(input, needed + 1, &draws->spool, err));
    const size_t present =
        input->in_place ? input->stream.size - h.length : tk_spool_length(&draws->spool);
    if (present < needed)
        return tk_fail(err, TOKUI_EDATA,
                       "%s is cut short: it ends at byte %zu, and its shape needs %zu bytes",
                       input->stream.name, h.length + present, h.length + needed);
    if (present > needed)
        return tk_fail(err, TOKUI_EDATA,
                       "%s goes on after its array ends at byte %zu; save one array to a file",
                       input->stream.name, h.length + needed);
    return input->in_place ? use_in_place(input, h.length, draws, err)
                           : tk_spool_locate(&draws->spool, m, err);
}
