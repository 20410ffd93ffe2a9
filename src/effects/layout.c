/* O(n terms^2) to choose the groups, and one sort of the rows. */
#include "effects/layout.h"

#include <stdlib.h>
#include <string.h>

#include "base/special.h"
#include "model/language/effects/rows.h"
#include "model/language/model.h"

static const uint32_t UNSEEN = UINT32_MAX, IN_SEVERAL = UINT32_MAX - 1;

typedef struct builder {
    const tk_effects *effects;
    size_t n, label_limit;
    tk_arena scratch;
    uint32_t *of_row[TK_MAX_EFFECT_TERMS];
    uint32_t *owner;  /* by effect: its one group's label */
    uint32_t *counts; /* by label */

    /* Of the last partition tried. */
    const uint32_t *labels;
    bool is_local[TK_MAX_EFFECT_TERMS];
    size_t local_terms, shared_count, max_local;
} builder;

static bool start(builder *self, const tk_model *model, const tk_effects *effects)
{
    self->effects = effects;
    self->n = model->n;
    self->label_limit = tk_max_size(model->n, effects->padded_count);
    self->owner = TK_NEW(&self->scratch, uint32_t, effects->padded_count);
    self->counts = TK_NEW(&self->scratch, uint32_t, self->label_limit);
    for (size_t t = 0; t < effects->term_count; t++) {
        self->of_row[t] = TK_NEW(&self->scratch, uint32_t, model->n);
        if (self->scratch.failed ||
            !tk_effect_term_rows(effects, t, tk_language_model_inputs(model), model->n,
                                 &self->scratch, self->of_row[t]))
            return false;
    }
    return true;
}

/* A term with one shared effect is shared, and so then are all its effects. */
static void spread_sharing(builder *self)
{
    for (bool has_spread = true; has_spread;) {
        has_spread = false;
        for (size_t t = 0; t < self->effects->term_count; t++) {
            bool is_local = self->is_local[t];
            for (size_t i = 0; i < self->n && is_local; i++)
                is_local = self->owner[self->of_row[t][i]] != IN_SEVERAL;
            if (is_local == self->is_local[t])
                continue;
            self->is_local[t] = false;
            self->local_terms--;
            has_spread = true;
            for (size_t i = 0; i < self->n; i++)
                self->owner[self->of_row[t][i]] = IN_SEVERAL;
        }
    }
}

static void try_partition(builder *self, const uint32_t *labels)
{
    const size_t terms = self->effects->term_count, count = self->effects->padded_count;
    self->labels = labels;
    self->local_terms = terms;
    self->shared_count = self->max_local = 0;
    for (size_t j = 0; j < count; j++)
        self->owner[j] = UNSEEN;
    for (size_t t = 0; t < terms; t++) {
        self->is_local[t] = true;
        for (size_t i = 0; i < self->n; i++) {
            uint32_t *owner = &self->owner[self->of_row[t][i]];
            *owner = *owner == UNSEEN || *owner == labels[i] ? labels[i] : IN_SEVERAL;
        }
    }
    spread_sharing(self);
    memset(self->counts, 0, self->label_limit * sizeof *self->counts);
    for (size_t j = 0; j < count; j++)
        if (self->owner[j] == IN_SEVERAL)
            self->shared_count++;
        else if (self->owner[j] != UNSEEN)
            self->max_local = tk_max_size(self->max_local, ++self->counts[self->owner[j]]);
}

/* A row with its keys: its label, and its effect in each local term. */
typedef struct keyed_row {
    const builder *of;
    size_t row;
} keyed_row;

static int compare_keys(const builder *self, size_t a, size_t b)
{
    if (self->labels[a] != self->labels[b])
        return self->labels[a] < self->labels[b] ? -1 : 1;
    for (size_t t = 0; t < self->effects->term_count; t++)
        if (self->is_local[t] && self->of_row[t][a] != self->of_row[t][b])
            return self->of_row[t][a] < self->of_row[t][b] ? -1 : 1;
    return 0;
}

static int compare_rows(const void *first, const void *second)
{
    const keyed_row *a = first, *b = second;
    const int order = compare_keys(a->of, a->row, b->row);
    return order != 0 ? order : a->row < b->row ? -1 : 1;
}

static void sort_rows(builder *self, tk_group_layout *layout)
{
    keyed_row *keyed = TK_NEW(&self->scratch, keyed_row, self->n);
    if (!keyed)
        return;
    for (size_t i = 0; i < self->n; i++)
        keyed[i] = (keyed_row){self, i};
    qsort(keyed, self->n, sizeof *keyed, compare_rows);
    for (size_t i = 0; i < self->n; i++) {
        const size_t row = layout->rows[i] = keyed[i].row;
        layout->group_count += i == 0 || self->labels[row] != self->labels[keyed[i - 1].row];
        layout->cell_count += i == 0 || compare_keys(self, row, keyed[i - 1].row) != 0;
    }
}

static void allocate_starts(tk_group_layout *layout, tk_arena *arena)
{
    const size_t starts = layout->group_count + 1;
    layout->labels = TK_NEW(arena, uint32_t, starts);
    layout->group_rows = TK_NEW(arena, uint32_t, starts);
    layout->group_cells = TK_NEW(arena, uint32_t, starts);
    layout->group_effects = TK_NEW(arena, uint32_t, starts);
    layout->group_blocks = TK_NEW(arena, size_t, starts);
    layout->chunk_groups = TK_NEW(arena, uint32_t, starts);
    layout->cell_rows = TK_NEW(arena, uint32_t, layout->cell_count + 1);
    for (size_t t = 0; t < layout->term_count; t++)
        layout->effect_of[t] =
            TK_NEW(arena, uint32_t, t < layout->local_terms ? layout->cell_count : layout->n);
}

static void finish_starts(tk_group_layout *layout)
{
    const size_t groups = layout->group_count;
    layout->group_rows[groups] = layout->cell_rows[layout->cell_count] = (uint32_t)layout->n;
    layout->group_cells[groups] = (uint32_t)layout->cell_count;
    layout->group_effects[groups] = (uint32_t)layout->local_count;
    for (size_t g = 0; g < groups; g++) {
        const size_t dim = tk_local_dim(layout, g),
                     first = layout->chunk_groups[layout->chunk_count];
        layout->group_blocks[g + 1] = layout->group_blocks[g] + dim * dim;
        layout->max_local = tk_max_size(layout->max_local, dim);
        if (g + 1 == groups ||
            layout->group_rows[g + 2] - layout->group_rows[first] > TK_CHUNK_ROWS)
            layout->chunk_groups[++layout->chunk_count] = (uint32_t)g + 1;
    }
}

/* Gives the effect the next number, unless it has one. */
static uint32_t number_of(const builder *self, uint32_t *numbers, size_t effect,
                          tk_group_layout *layout)
{
    if (numbers[effect] == 0) {
        layout->coordinates[layout->effect_count] =
            effect < self->effects->count ? self->effects->coordinates[effect] : TK_NO_COORDINATE;
        numbers[effect] = (uint32_t)++layout->effect_count;
    }
    return numbers[effect] - 1;
}

static void number_effects(const builder *self, uint32_t *numbers, tk_group_layout *layout)
{
    for (uint32_t i = 0, group = 0, cell = 0; i < self->n; i++) {
        const size_t row = layout->rows[i];
        if (i == 0 || self->labels[row] != self->labels[layout->rows[i - 1]]) {
            layout->labels[group] = self->labels[row];
            layout->group_rows[group] = i;
            layout->group_cells[group] = cell;
            layout->group_effects[group++] = (uint32_t)layout->effect_count;
        } else if (compare_keys(self, row, layout->rows[i - 1]) == 0) {
            continue;
        }
        for (size_t t = 0; t < layout->local_terms; t++)
            layout->effect_of[t][cell] =
                number_of(self, numbers, self->of_row[layout->terms[t]][row], layout);
        layout->cell_rows[cell++] = i;
    }
    layout->local_count = layout->effect_count;
    for (size_t j = 0; j < self->effects->padded_count; j++)
        if (self->owner[j] == IN_SEVERAL)
            number_of(self, numbers, j, layout);
    layout->shared_count = layout->effect_count - layout->local_count;
    for (size_t t = layout->local_terms; t < layout->term_count; t++)
        for (size_t i = 0; i < self->n; i++)
            layout->effect_of[t][i] = numbers[self->of_row[layout->terms[t]][layout->rows[i]]] - 1;
    for (size_t j = 0; j < self->effects->count; j++)
        number_of(self, numbers, j, layout);
}

/* Of the last partition tried. */
static bool lay_out(builder *self, tk_arena *arena, tk_group_layout *layout)
{
    const tk_effects *effects = self->effects;
    *layout = (tk_group_layout){.n = self->n,
                                .rows = TK_NEW(arena, size_t, self->n),
                                .term_count = effects->term_count,
                                .local_terms = self->local_terms,
                                .coordinates = TK_NEW(arena, size_t, effects->padded_count)};
    for (size_t t = 0, local = 0, shared = self->local_terms; t < effects->term_count; t++)
        layout->terms[self->is_local[t] ? local++ : shared++] = t;
    uint32_t *numbers = TK_NEW(&self->scratch, uint32_t, effects->padded_count);
    if (!arena->failed)
        sort_rows(self, layout);
    allocate_starts(layout, arena);
    if (arena->failed || self->scratch.failed)
        return false;
    number_effects(self, numbers, layout);
    finish_starts(layout);
    return true;
}

tokui_status tk_layout_by(const tk_model *model, const tk_effects *effects, const size_t *labels,
                          tk_arena *arena, tk_group_layout *layout, tokui_error *err)
{
    builder self = {0};
    uint32_t *narrow = TK_NEW(&self.scratch, uint32_t, model->n);
    bool is_made = start(&self, model, effects) && narrow;
    for (size_t i = 0; is_made && i < model->n; i++)
        narrow[i] = (uint32_t)labels[i];
    if (is_made)
        try_partition(&self, narrow);
    is_made = is_made && lay_out(&self, arena, layout);
    tk_arena_free(&self.scratch);
    return is_made ? TOKUI_OK : tk_no_memory(err);
}

tokui_status tk_layout_best(const tk_model *model, const tk_effects *effects, size_t max_local,
                            tk_arena *arena, tk_group_layout *layout, tokui_error *err)
{
    builder self = {0};
    uint32_t *singly = TK_NEW(&self.scratch, uint32_t, model->n), *best = singly;
    bool is_made = start(&self, model, effects) && singly;
    for (uint32_t i = 0; is_made && i < model->n; i++)
        singly[i] = i;
    for (size_t t = 0, fewest = SIZE_MAX; is_made && t < effects->term_count; t++) {
        try_partition(&self, self.of_row[t]);
        if (self.local_terms > 0 && self.max_local <= tk_max_size(max_local, self.local_terms) &&
            self.shared_count < fewest) {
            fewest = self.shared_count;
            best = self.of_row[t];
        }
    }
    if (is_made)
        try_partition(&self, best);
    is_made = is_made && lay_out(&self, arena, layout);
    tk_arena_free(&self.scratch);
    return is_made ? TOKUI_OK : tk_no_memory(err);
}

tk_group_layout tk_layout_of_single_rows(size_t n, tk_arena *arena)
{
    tk_group_layout layout = {.n = n,
                              .term_count = 1,
                              .local_terms = 1,
                              .group_count = n,
                              .cell_count = n,
                              .local_count = n,
                              .effect_count = n};
    allocate_starts(&layout, arena);
    if (arena->failed)
        return layout;
    for (uint32_t i = 0; i < n; i++)
        layout.group_rows[i] = layout.group_cells[i] = layout.group_effects[i] =
            layout.cell_rows[i] = layout.effect_of[0][i] = i;
    finish_starts(&layout);
    return layout;
}
