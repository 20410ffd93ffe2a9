/* A few weighted rows that stand in for a long column. */
#ifndef TK_MODEL_FAMILIES_COMPONENTS_CONDENSE_H
#define TK_MODEL_FAMILIES_COMPONENTS_CONDENSE_H

#include "model/families/components/observations.h"

/* Two to four times `bins` rows that give nearly the same sum of any smooth function. There are
 * none unless the rows are one normal response alone, and far more of them are `distinct`. Check
 * the arena. */
tk_features tk_condense(const tk_observations *rows, size_t distinct, size_t bins, tk_arena *arena);

#endif
