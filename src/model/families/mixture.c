/* mixture(y, k=) and latent_class(., k=): choosing the kind of component. */
#include "model/families/mixture.h"

#define MIXTURE "mixture(velocity, k=1:6)"
#define LATENT_CLASS "latent_class(., k=1:5)"

static tokui_status mixture_columns(const tk_spec *spec, const tokui_table *table, tk_arena *arena,
                                    tk_columns *columns, tokui_error *err)
{
    return tk_component_columns(spec, table, MIXTURE, arena, columns, err);
}

static tokui_status build_mixture(const tk_spec *spec, const tk_columns *columns,
                                  const tk_frame *frame, tk_model **model, tokui_error *err)
{
    tk_component_maker maker = NULL;
    TK_TRY(tk_component_choose(spec, &maker, err));
    if (maker == tk_normal_component && columns->responses == 1)
        return tk_normal_mixture_build(spec, columns, frame, model, err);
    return tk_general_mixture_build(maker, spec, columns, frame, model, err);
}

static tokui_status class_columns(const tk_spec *spec, const tokui_table *table, tk_arena *arena,
                                  tk_columns *columns, tokui_error *err)
{
    return tk_component_columns(spec, table, LATENT_CLASS, arena, columns, err);
}

static tokui_status build_classes(const tk_spec *spec, const tk_columns *columns,
                                  const tk_frame *frame, tk_model **model, tokui_error *err)
{
    return tk_general_mixture_build(tk_categorical_component, spec, columns, frame, model, err);
}

const tk_family tk_mixture_family = {"mixture", mixture_columns, build_mixture};
const tk_family tk_latent_class_family = {"latent_class", class_columns, build_classes};
