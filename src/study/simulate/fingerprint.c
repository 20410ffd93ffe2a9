#include "study/simulate/fingerprint.h"

#include <string.h>
#include <zlib.h>

#include "data/cell.h"

static void add_bits(uLong *sum, uint64_t bits)
{
    for (int shift = 0; shift < 64; shift += 8)
        *sum = crc32(*sum, &(Bytef){(Bytef)(bits >> shift)}, 1);
}

static void add_number(uLong *sum, double value)
{
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    add_bits(sum, bits);
}

/* Blanks do not count, and NULL is empty. */
static void add_text(uLong *sum, const char *text)
{
    for (; text && *text; text++)
        if (!strchr(" \t\r\n", *text))
            *sum = crc32(*sum, (const Bytef *)text, 1);
    *sum = crc32(*sum, (const Bytef *)"", 1);
}

static void add_choice(uLong *sum, const char *choice)
{
    add_text(sum, choice ? choice : "auto");
}

/* By its contents, so that the file may move. */
static void add_design(uLong *sum, const tokui_table *design)
{
    for (size_t c = 0; c < design->width; c++) {
        const tk_column *column = &design->columns[c];
        if (column->is_index)
            continue;
        add_text(sum, column->name);
        for (size_t level = 0; level < column->level_count; level++)
            add_text(sum, column->levels[level]);
        for (size_t row = 0; row < design->rows; row++) {
            const char *cell = tk_table_cell(design, row, c);
            double value = cell ? 0 : column->numbers[row];
            if (tk_table_is_missing(design, row, c))
                add_text(sum, NULL);
            else if (!cell || tk_cell_number(cell, '.', &value))
                add_number(sum, value);
            else
                add_text(sum, cell);
        }
    }
}

uint32_t tk_fingerprint(const tk_trial_setup *setup)
{
    const tokui_options *options = &setup->settings.options;
    const tokui_experiment *asked = &setup->experiment;
    const uint64_t counts[] = {
        options->seed,   options->chains,    options->warmup,  options->iterations,
        options->budget, options->max_depth, asked->test_rows, asked->ladder == TOKUI_LADDER_OFF};
    uLong sum = 0;
    for (size_t c = 0; c < sizeof counts / sizeof *counts; c++)
        add_bits(&sum, counts[c]);
    add_number(&sum, options->precision);
    add_number(&sum, options->acceptance);
    add_number(&sum, asked->lambda);
    add_choice(&sum, options->sampler);
    add_choice(&sum, options->metric);
    add_text(&sum, asked->at);
    add_text(&sum, asked->inputs);
    for (size_t s = 0; s < setup->subjects.count; s++) {
        const tk_subject *subject = &setup->subjects.items[s];
        add_text(&sum, subject->spec->name);
        add_text(&sum, subject->family ? NULL : subject->text.source.text);
    }
    if (asked->design)
        add_design(&sum, asked->design);
    /* Later options count only where they are set, so that earlier files keep their checksums. */
    if (options->beta != 1)
        add_number(&sum, options->beta);
    if (asked->fixed_inputs)
        add_text(&sum, "fixed-inputs");
    return (uint32_t)sum;
}
