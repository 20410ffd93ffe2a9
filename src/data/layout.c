/* A table may hold words in any column, so no one line tells its separator. Each candidate splits
 * the first records, and the one whose rows best fit a header wins. The decimal mark is left to
 * each column. Draws have rules of their own in draws/outline.c, as their rows are known to be
 * numbers and may be too long to split once for each candidate. Both ask cell.h what a cell means.
 */
#include "data/layout.h"

#include <string.h>

#include "base/number.h"
#include "data/cell.h"

enum { SAMPLED_RECORDS = 200 };

/* A separator that finds no header keeps this share of its score. */
static const double HEADERLESS_WEIGHT = 0.3;

static bool is_number(const char *cell)
{
    double value = 0;
    return tk_cell_number(cell, '.', &value) || tk_cell_number(cell, ',', &value);
}

/* The commonest width; among equals, that of the later record, as titles come first. */
static size_t usual_width(const tk_records *records)
{
    size_t best = 0, most = 0;
    for (size_t r = 0; r < records->count; r++) {
        size_t same = 0;
        for (size_t other = 0; other < records->count; other++)
            same += records->items[other].width == records->items[r].width;
        if (same >= most) {
            most = same;
            best = records->items[r].width;
        }
    }
    return best;
}

static size_t count_cells(const tk_records *records, size_t record, bool (*test)(const char *))
{
    size_t count = 0;
    for (size_t c = 0; c < records->items[record].width; c++)
        count += test(tk_records_cell(records, record, c));
    return count;
}

static bool is_filled(const char *cell)
{
    return *cell != '\0';
}

static bool is_word(const char *cell)
{
    const char *end = cell + strlen(cell);
    double infinite = 0;
    return !is_number(cell) && !tk_cell_is_missing(cell) &&
           tk_parse_number(cell, end, &infinite) != end;
}

/* Such as 12kg or <5. */
static bool is_spoilt_number(const char *cell)
{
    return strchr("0123456789+-<>", cell[0]) != NULL;
}

typedef enum role { NAMES, NAMES_OR_SPOILT_DATA, DATA, NEITHER } role;

/* By what the record has in the columns where the last records have numbers. */
static role role_of(const tk_records *records, size_t record, size_t width)
{
    const size_t from = records->count / 2, shift = records->items[record].width + 1 == width;
    size_t numeric = 0, words = 0, spoilt = 0;
    for (size_t c = shift; c < width; c++) {
        size_t numbers = 0;
        for (size_t r = from; r < records->count; r++)
            numbers += is_number(tk_records_cell(records, r, c));
        const char *cell = tk_records_cell(records, record, c - shift);
        if (2 * numbers <= records->count - from || (c == 0 && !*cell))
            continue;
        numeric++;
        words += is_word(cell);
        spoilt += is_spoilt_number(cell);
    }
    if (words == 0)
        return count_cells(records, record, is_number) > 0 ? DATA : NEITHER;
    return words < numeric ? NEITHER : spoilt < numeric ? NAMES : NAMES_OR_SPOILT_DATA;
}

static bool is_comment(const tk_records *records, size_t record)
{
    const char *cell = tk_records_cell(records, record, 0);
    return cell[0] == '#' && !tk_cell_is_spreadsheet_error(cell);
}

/* The last record of names before the data begin; failing that, the first that is well filled. */
static size_t find_header(const tk_records *records, size_t width)
{
    size_t header = records->count, fullest = 0;
    for (size_t r = 0; r < records->count; r++) {
        const role found = role_of(records, r, width);
        const bool has_header = header < r && !is_comment(records, header);
        if (found == DATA && !is_comment(records, r))
            break;
        if (found == NAMES_OR_SPOILT_DATA && has_header &&
            count_cells(records, header, is_filled) >= count_cells(records, r, is_filled))
            break;
        if (found <= NAMES_OR_SPOILT_DATA && !(has_header && is_comment(records, r)))
            header = r;
    }
    for (size_t r = 0; r < records->count; r++) {
        const size_t filled = count_cells(records, r, is_filled);
        fullest = filled > fullest && records->items[r].width == width ? filled : fullest;
    }
    for (size_t r = 0; r < records->count && header == records->count; r++) {
        const size_t filled = count_cells(records, r, is_filled);
        if (filled >= fullest || (filled + 1 == fullest && !*tk_records_cell(records, r, 0)) ||
            (filled + 1 == fullest && filled > 1))
            header = r;
    }
    return header;
}

/* Row names are words, or count up from 1. Anything else may be a number split by its comma. */
static bool starts_with_names(const tk_records *records, size_t header)
{
    bool words = true, counts = true;
    for (size_t r = header + 1; r < records->count; r++) {
        const char *cell = tk_records_cell(records, r, 0);
        double value = 0;
        words &= is_word(cell);
        counts &= tk_cell_number(cell, '.', &value) && value == (double)(r - header);
    }
    return words || counts;
}

/* Whether it has a word that does not come again below it, as a level would. */
static bool has_a_name(const tk_records *records, size_t record)
{
    for (size_t c = 0; c < records->items[record].width; c++) {
        const char *cell = tk_records_cell(records, record, c);
        bool is_name = is_word(cell);
        for (size_t r = record + 1; r < records->count && is_name; r++)
            is_name = strcmp(cell, tk_records_cell(records, r, c)) != 0;
        if (is_name)
            return true;
    }
    return false;
}

/* Returns the share of the records under the header that fit it, or 0 if it has one column. */
static double score_layout(tk_records *records, tk_layout *layout)
{
    const size_t width = usual_width(records), header = find_header(records, width);
    if (header == records->count)
        return 0;
    tk_records_unmark(records, header);
    const size_t named = records->items[header].width;
    layout->header = header;
    layout->has_header = role_of(records, header, width) <= NAMES_OR_SPOILT_DATA ||
                         has_a_name(records, header) ||
                         !*tk_records_cell(records, header, 0); /* pandas' unnamed columns */
    layout->has_row_names = named + 1 == width && (named > 1 || layout->separator != ',') &&
                            starts_with_names(records, header);
    size_t fitting = 0;
    for (size_t r = header; r < records->count; r++)
        fitting += r == header || records->items[r].width == named + layout->has_row_names ||
                   count_cells(records, r, is_filled) == count_cells(records, header, is_filled);
    if (width < 2 || named + layout->has_row_names < 2)
        return 0;
    return (double)fitting / (double)(records->count - header) *
           (layout->has_header ? 1 : HEADERLESS_WEIGHT);
}

/* A column of numbers, decimal commas and all, needs no separator. */
static double score_one_column(const tk_records *records, const tk_layout *layout)
{
    size_t numbers = 0;
    if (!layout->has_header || strpbrk(tk_records_cell(records, layout->header, 0), ",;\t"))
        return 0;
    for (size_t r = layout->header + 1; r < records->count; r++)
        numbers += !is_word(tk_records_cell(records, r, 0));
    return (double)numbers / (double)(records->count - layout->header);
}

tokui_status tk_layout_of(const char *text, char separator, tk_layout *layout, tokui_error *err)
{
    const char given[] = {separator, '\0'},
               usual[] = {TK_NO_SEPARATOR, '\t', ';', ',', '|', ' ', 0};
    double best = -1;
    *layout = (tk_layout){.separator = (char)(separator ? separator : ',')};
    for (const char *tried = separator ? given : usual; *tried; tried++) {
        tk_records records = {0};
        tk_layout found = {.separator = *tried};
        const tokui_status status =
            tk_records_split(text, "", *tried, SAMPLED_RECORDS, &records, NULL);
        double score = status == TOKUI_ENOMEM ? 0 : score_layout(&records, &found);
        if (*tried == TK_NO_SEPARATOR && status == TOKUI_OK && records.count > 0)
            score = score_one_column(&records, &found);
        tk_records_free(&records);
        if (status == TOKUI_ENOMEM)
            return tk_no_memory(err);
        /* A separator that stumbles at once still counts, so that the error is about the fault. */
        if (score > best && (status == TOKUI_OK || *tried != TK_NO_SEPARATOR)) {
            best = score;
            *layout = found;
        }
    }
    return TOKUI_OK;
}
