/* mixture(y, k=): chooses the kind of component. */
#include "model/families/mixture.h"

#define EXAMPLE "mixture(velocity, k=1:6)"

static tokui_status columns_of(const tk_spec *spec, const tokui_table *table, tk_arena *arena,
                               tk_columns *columns, tokui_error *err)
{
    return tk_formula_columns(spec, table, &(tk_formula_shape){1, 0, 0, EXAMPLE}, arena, columns,
                              err);
}

const tk_family tk_mixture_family = {"mixture", EXAMPLE, columns_of, tk_normal_mixture_build};
