#include "data/draws/matrix.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/special.h"
#include "platform/files.h"
#include "simd/series.h"

enum {
    PANELS_BYTES = 128 << 20, /* of all threads together */
    COLUMN_PANEL_BYTES = 1 << 18,
    ROW_READ_BYTES = 1 << 13, /* enough to pay for a system call */
    GATHER_BYTES = 1 << 20,
    COLUMNS_A_STEP = 4,
    TILE_ROWS = 8,
    DOUBLE = sizeof(double)
};

tk_matrix tk_matrix_of_rows(const double *values, size_t chains, size_t draws, size_t n)
{
    return (tk_matrix){chains,
                       draws,
                       n,
                       DOUBLE,
                       .chain_stride = (ptrdiff_t)(draws * n * DOUBLE),
                       .draw_stride = (ptrdiff_t)(n * DOUBLE),
                       .observation_stride = DOUBLE,
                       .memory = (const char *)values};
}

tk_matrix tk_matrix_of_columns(const double *values, size_t chains, size_t draws, size_t n)
{
    tk_matrix matrix = tk_matrix_of_rows(values, chains, draws, n);
    matrix.chain_stride = (ptrdiff_t)(draws * DOUBLE);
    matrix.draw_stride = DOUBLE;
    matrix.observation_stride = (ptrdiff_t)(chains * draws * DOUBLE);
    return matrix;
}

tokui_status tk_matrix_check_shape(size_t chains, size_t draws, size_t n, tokui_error *err)
{
    if (chains == 0 || draws == 0 || n == 0)
        return tk_fail(err, TOKUI_EDATA, "there are no %s", n == 0 ? "observations" : "draws");
    if (draws > TK_MAX_DRAWS / chains)
        return tk_fail(err, TOKUI_EDATA, "there are more than %d draws, the limit; thin them",
                       TK_MAX_DRAWS);
    if (n > TK_MAX_OBSERVATIONS)
        return tk_fail(err, TOKUI_EDATA, "there are %zu observations; the limit is %d", n,
                       TK_MAX_OBSERVATIONS);
    return TOKUI_OK;
}

static bool lies_in_rows(const tk_matrix *matrix)
{
    return matrix->observation_stride == (ptrdiff_t)matrix->item_size;
}

size_t tk_matrix_panel_width(const tk_matrix *matrix, size_t threads)
{
    if (matrix->memory)
        return matrix->n;
    const size_t column = matrix->chains * matrix->draws * DOUBLE;
    const size_t width = lies_in_rows(matrix)
                             ? tk_min_size(PANELS_BYTES / threads / column, ROW_READ_BYTES / DOUBLE)
                             : COLUMN_PANEL_BYTES / column;
    return tk_min_size(tk_max_size(width, 1), matrix->n);
}

static tokui_status read_at(const tk_matrix *matrix, size_t at, size_t bytes, char *to,
                            tokui_error *err)
{
    for (size_t done = 0; done < bytes;) {
        const int64_t got =
            tk_file_read_at(matrix->file, to + done, bytes - done, matrix->offset + at + done);
        if (got <= 0)
            return tk_fail(err, TOKUI_EIO, "cannot read byte %zu: %s", matrix->offset + at + done,
                           got == 0 ? "the file has become shorter" : strerror(errno));
        done += (size_t)got;
    }
    return TOKUI_OK;
}

tokui_status tk_matrix_panel(const tk_matrix *matrix, size_t first, size_t count, void *buffer,
                             tk_matrix *panel, tokui_error *err)
{
    const ptrdiff_t start = (ptrdiff_t)first * matrix->observation_stride;
    const size_t run = count * matrix->item_size, rows = matrix->chains * matrix->draws;
    *panel = *matrix;
    panel->n = count;
    panel->memory = matrix->memory ? matrix->memory + start : buffer;
    if (matrix->memory)
        return TOKUI_OK;
    if (!lies_in_rows(matrix) || count == matrix->n)
        return read_at(matrix, (size_t)start, run * rows, buffer, err);
    panel->draw_stride = (ptrdiff_t)run;
    panel->chain_stride = (ptrdiff_t)(run * matrix->draws);
    for (size_t row = 0; row < rows; row++) {
        const size_t at = row / matrix->draws * (size_t)matrix->chain_stride +
                          row % matrix->draws * (size_t)matrix->draw_stride;
        TK_TRY(read_at(matrix, (size_t)start + at, run, (char *)buffer + row * run, err));
    }
    return TOKUI_OK;
}

static bool observations_are_nearer(const tk_matrix *matrix)
{
    return llabs(matrix->observation_stride) < llabs(matrix->draw_stride);
}

size_t tk_gather_width(size_t count)
{
    const size_t fitting = GATHER_BYTES / DOUBLE / count / TK_MAX_LANES * TK_MAX_LANES;
    return tk_min_size(tk_max_size(fitting, TK_MAX_LANES), TK_MAX_GATHER_WIDTH);
}

/* Rows are read faster in wide pieces; columns are best used while they are in the near cache. */
size_t tk_gather_step(const tk_matrix *panel)
{
    return observations_are_nearer(panel) ? tk_gather_width(panel->chains * panel->draws)
                                          : COLUMNS_A_STEP;
}

/* An odd number of cache lines, so that the columns do not compete for the same cache sets. */
size_t tk_gather_stride(size_t count)
{
    return tk_padded(count) | TK_MAX_LANES;
}

static double value_at(const char *at, size_t item_size, bool swapped)
{
    union {
        uint64_t wide_bits;
        uint32_t narrow_bits;
        double wide;
        float narrow;
    } item;
    if (item_size == DOUBLE) {
        memcpy(&item.wide_bits, at, sizeof item.wide_bits);
        item.wide_bits = swapped ? __builtin_bswap64(item.wide_bits) : item.wide_bits;
        return item.wide;
    }
    memcpy(&item.narrow_bits, at, sizeof item.narrow_bits);
    item.narrow_bits = swapped ? __builtin_bswap32(item.narrow_bits) : item.narrow_bits;
    return item.narrow;
}

static void widen(const tk_matrix *matrix, const char *from, ptrdiff_t stride, size_t count,
                  double *restrict to)
{
    const size_t item_size = matrix->item_size;
    const bool swapped = matrix->swapped;
    /* Spelt out so that the compiler makes vector code of the commonest case. */
    if (item_size == sizeof(float) && stride == sizeof(float) && !swapped)
        for (size_t i = 0; i < count; i++)
            to[i] = value_at(from + i * sizeof(float), sizeof(float), false);
    else
        for (size_t i = 0; i < count; i++)
            to[i] = value_at(from + (ptrdiff_t)i * stride, item_size, swapped);
}

static bool holds_plain_doubles(const tk_matrix *m)
{
    const uintptr_t places = (uintptr_t)m->memory | (uintptr_t)m->chain_stride |
                             (uintptr_t)m->draw_stride | (uintptr_t)m->observation_stride;
    return m->item_size == DOUBLE && !m->swapped && places % DOUBLE == 0;
}

/* Short pieces of rows far apart defeat the processor's own prefetching. */
static void prefetch_rows(const char *from, ptrdiff_t stride, size_t rows, size_t bytes)
{
    enum { CACHE_LINE = 64 };
    for (size_t r = 0; r < rows; r++) {
        const char *row = from + (ptrdiff_t)r * stride;
        for (size_t at = 0; at < bytes; at += CACHE_LINE)
            __builtin_prefetch(row + at);
        __builtin_prefetch(row + bytes - 1);
    }
}

static void gather_rows(const tk_matrix *m, const char *from, size_t count, double *to,
                        size_t to_stride)
{
    enum { AHEAD = 4 * TILE_ROWS };
    const tk_series_kernels *series = tk_series_kernels_for(tk_isa_best());
    const bool in_place = holds_plain_doubles(m) && lies_in_rows(m) && m->draw_stride > 0;
    double tile[TILE_ROWS * TK_MAX_GATHER_WIDTH];
    for (size_t draw = 0; draw < m->draws; draw += TILE_ROWS) {
        const char *at = from + (ptrdiff_t)draw * m->draw_stride;
        const size_t rows = tk_min_size(TILE_ROWS, m->draws - draw);
        if (draw + AHEAD + TILE_ROWS <= m->draws && lies_in_rows(m))
            prefetch_rows(at + AHEAD * m->draw_stride, m->draw_stride, rows, count * m->item_size);
        for (size_t r = 0; r < rows && !in_place; r++)
            widen(m, at + (ptrdiff_t)r * m->draw_stride, m->observation_stride, count,
                  tile + r * count);
        series->transpose(in_place ? (const double *)at : tile, rows,
                          in_place ? (size_t)m->draw_stride / DOUBLE : count, count, to + draw,
                          to_stride);
    }
}

void tk_matrix_column(const tk_matrix *matrix, size_t observation, double *column)
{
    const char *start = matrix->memory + (ptrdiff_t)observation * matrix->observation_stride;
    if (holds_plain_doubles(matrix) && matrix->chain_stride == DOUBLE && matrix->draw_stride > 0) {
        tk_series_kernels_for(tk_isa_best())
            ->transpose((const double *)start, matrix->draws, (size_t)matrix->draw_stride / DOUBLE,
                        matrix->chains, column, matrix->draws);
        return;
    }
    for (size_t chain = 0; chain < matrix->chains; chain++)
        widen(matrix, start + (ptrdiff_t)chain * matrix->chain_stride, matrix->draw_stride,
              matrix->draws, column + chain * matrix->draws);
}

const double *tk_matrix_columns(const tk_matrix *panel, size_t first, size_t count, double *buffer,
                                ptrdiff_t *stride)
{
    const char *start = panel->memory + (ptrdiff_t)first * panel->observation_stride;
    const size_t to_stride = tk_gather_stride(panel->chains * panel->draws);
    if (holds_plain_doubles(panel) && panel->draw_stride == DOUBLE &&
        (panel->chains == 1 || panel->chain_stride == (ptrdiff_t)(panel->draws * DOUBLE))) {
        *stride = panel->observation_stride / DOUBLE;
        return (const double *)start;
    }
    if (observations_are_nearer(panel))
        for (size_t chain = 0; chain < panel->chains; chain++)
            gather_rows(panel, start + (ptrdiff_t)chain * panel->chain_stride, count,
                        buffer + chain * panel->draws, to_stride);
    else
        for (size_t i = 0; i < count; i++)
            tk_matrix_column(panel, first + i, buffer + i * to_stride);
    *stride = (ptrdiff_t)to_stride;
    return buffer;
}

void tk_matrix_row(const tk_matrix *matrix, size_t chain, size_t draw, double *row)
{
    widen(matrix,
          matrix->memory + (ptrdiff_t)chain * matrix->chain_stride +
              (ptrdiff_t)draw * matrix->draw_stride,
          matrix->observation_stride, matrix->n, row);
}
