/* A link joins a group to a shared effect of one of its rows. Two shared effects have an entry of S
 * if some group has a link to both, so a group of d local effects adds d links^2 / 2 operations to
 * forming S. Finding the pattern takes as many for d = 1, once. */
#include "effects/coupling.h"

#include <stdlib.h>
#include <string.h>

#include "base/special.h"

/* The links of a complete coupling, over those of the rows. */
enum { MAX_FILL = 3 };

/* Past these, S is not attempted. */
static const double MAX_OPERATIONS = 4e9, MAX_SHARED = 60000;

/* In nanoseconds: an operation of the complement, and a row's part in C. */
static const double OPERATION_COST = 0.8, DENSE_OPERATION_COST = 0.12, ROW_COST = 3;

static int compare_numbers(const void *first, const void *second)
{
    const uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    return (a > b) - (a < b);
}

/* Returns the operations that S takes. `place` is scratch, one a shared effect. */
static double link_groups(tk_coupling *self, uint32_t *place)
{
    const tk_group_layout *layout = self->layout;
    double operations = 0;
    for (uint32_t g = 0, links = 0; g < layout->group_count; g++) {
        const uint32_t first = links;
        for (uint32_t j = 0; self->is_complete && j < layout->shared_count; j++) {
            self->link_effects[links++] = j;
            place[j] = links;
        }
        for (size_t t = layout->local_terms; t < layout->term_count; t++)
            for (size_t i = layout->group_rows[g]; i < layout->group_rows[g + 1]; i++) {
                const uint32_t j = layout->effect_of[t][i] - (uint32_t)layout->local_count;
                if (place[j] <= first) {
                    self->link_effects[links++] = j;
                    place[j] = links;
                }
            }
        qsort(self->link_effects + first, links - first, sizeof(uint32_t), compare_numbers);
        for (uint32_t link = first; link < links; link++) {
            place[self->link_effects[link]] = link + 1;
            self->effect_links[self->link_effects[link] + 1]++;
        }
        for (size_t t = layout->local_terms; t < layout->term_count; t++)
            for (size_t i = layout->group_rows[g]; i < layout->group_rows[g + 1]; i++)
                self->link_of_row[t][i] =
                    place[layout->effect_of[t][i] - layout->local_count] - 1 - first;
        self->group_links[g + 1] = links;
        self->group_entries[g + 1] =
            self->group_entries[g] + tk_local_dim(layout, g) * (links - first);
        operations += (double)tk_max_size(tk_local_dim(layout, g), 1) * pow(links - first, 2) / 2;
    }
    return operations;
}

static void index_by_effect(tk_coupling *self, uint32_t *next)
{
    const tk_group_layout *layout = self->layout;
    for (size_t j = 0; j < layout->shared_count; j++) {
        next[j] = self->effect_links[j];
        self->effect_links[j + 1] += next[j];
    }
    for (uint32_t g = 0; g < layout->group_count; g++)
        for (uint32_t link = self->group_links[g]; link < self->group_links[g + 1]; link++) {
            const uint32_t at = next[self->link_effects[link]]++;
            self->links_by_effect[at] = link;
            self->groups_by_effect[at] = g;
        }
}

/* `seen_in` is scratch, one a shared effect. */
static bool find_pattern(tk_coupling *self, uint32_t *seen_in, tk_arena *arena)
{
    tk_pattern *pattern = &self->pattern;
    size_t count = 0;
    memset(seen_in, 0, pattern->size * sizeof *seen_in);
    for (uint32_t j = 0; j < pattern->size; j++) {
        for (size_t at = self->effect_links[j]; at < self->effect_links[j + 1]; at++) {
            const size_t end = self->group_links[self->groups_by_effect[at] + 1];
            for (size_t link = self->links_by_effect[at]; link < end; link++) {
                const uint32_t row = self->link_effects[link];
                if (seen_in[row] == j + 1)
                    continue;
                if (!(pattern->rows = tk_arena_grow(arena, pattern->rows, count, sizeof(int))))
                    return false;
                pattern->rows[count++] = (int)row;
                seen_in[row] = j + 1;
            }
        }
        if (pattern->rows)
            qsort(pattern->rows + pattern->starts[j], count - (size_t)pattern->starts[j],
                  sizeof(int), compare_numbers);
        pattern->starts[j + 1] = (int)count;
    }
    return tk_pattern_analyse(pattern, arena);
}

tokui_status tk_coupling_make(const tk_group_layout *layout, tk_arena *arena, tk_coupling *coupling,
                              tokui_error *err)
{
    const size_t shared = layout->shared_count, terms = layout->term_count - layout->local_terms;
    *coupling = (tk_coupling){.layout = layout};
    if (shared == 0)
        return TOKUI_OK;
    coupling->group_links = TK_NEW(arena, uint32_t, layout->group_count + 1);
    coupling->link_effects = TK_NEW(arena, uint32_t, MAX_FILL * layout->n * terms);
    coupling->group_entries = TK_NEW(arena, size_t, layout->group_count + 1);
    coupling->effect_links = TK_NEW(arena, uint32_t, shared + 1);
    coupling->links_by_effect = TK_NEW(arena, uint32_t, MAX_FILL * layout->n * terms);
    coupling->groups_by_effect = TK_NEW(arena, uint32_t, MAX_FILL * layout->n * terms);
    coupling->pattern = (tk_pattern){shared, .starts = TK_NEW(arena, int, shared + 1)};
    for (size_t t = layout->local_terms; t < layout->term_count; t++)
        coupling->link_of_row[t] = TK_NEW(arena, uint32_t, layout->n);
    uint32_t *scratch = TK_NEW(arena, uint32_t, shared);
    if (arena->failed)
        return tk_no_memory(err);
    double operations = link_groups(coupling, scratch);
    const double groups = (double)layout->group_count,
                 in_full = (double)layout->local_count * pow((double)shared, 2) / 2;
    if (DENSE_OPERATION_COST * in_full < OPERATION_COST * operations && layout->local_count > 0 &&
        groups * (double)shared <= (double)(MAX_FILL * layout->n * terms)) {
        coupling->is_complete = true;
        memset(scratch, 0, shared * sizeof *scratch);
        memset(coupling->effect_links, 0, (shared + 1) * sizeof *scratch);
        operations = link_groups(coupling, scratch) * DENSE_OPERATION_COST / OPERATION_COST;
    }
    coupling->cost = INFINITY;
    if (operations > MAX_OPERATIONS || (double)shared > MAX_SHARED)
        return TOKUI_OK;
    index_by_effect(coupling, scratch);
    if (!find_pattern(coupling, scratch, arena))
        return tk_no_memory(err);
    coupling->cost = coupling->pattern.cost + OPERATION_COST * operations +
                     ROW_COST * (double)(layout->n * terms * layout->term_count);
    return TOKUI_OK;
}
