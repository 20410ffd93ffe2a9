/* From a spec to the columns and the emissions of a model with hidden classes. */
#ifndef TK_MODEL_FAMILIES_COMPONENTS_CHOICE_H
#define TK_MODEL_FAMILIES_COMPONENTS_CHOICE_H

#include "model/families/components/components.h"

/* The columns of the formula, and those that trials, sequence and weights name. */
tokui_status tk_choose_columns(const tk_spec *spec, const tokui_table *table,
                               const tk_family *family, tk_arena *arena, tk_columns *columns,
                               tokui_error *err);

/* Makes the emissions that the spec asks for, or with `is_categorical` only items. Their own
 * options are allowed, and those of the family that are not of components. */
tokui_status tk_choose_emissions(const tk_emission_request *request, bool is_categorical,
                                 const tk_family *of, tk_components *components, tokui_error *err);

/* Entries for the options of a family whose components may be of any kind. */
/* clang-format off */
#define TK_COMPONENT_OPTIONS                                                                       \
    {"family", "of the components: normal, poisson, binomial or categorical", TK_SETS_FORM},      \
    {"categorical", "columns of numbers to take as levels, as in categorical=b + c", 0},          \
    {"covariance", "full, diagonal or spherical", TK_SETS_FORM | TK_OF_COMPONENTS},                \
    {"equal", "true shares the covariance among the components", TK_SETS_FORM | TK_OF_COMPONENTS}, \
    {"sd", "a known standard deviation of every component", TK_FIXES_SPREAD | TK_OF_COMPONENTS},   \
    {"trials", "a binomial's number of trials, or a column of them",                               \
     TK_NAMES_COLUMN | TK_SETS_FORM | TK_OF_COMPONENTS},                                           \
    {"mean", "the prior mean of a component's mean", TK_OF_COMPONENTS},                            \
    {"kappa", "that prior's weight, in rows", TK_OF_COMPONENTS},                                   \
    {"shape", "of the prior on a variance, a rate or chances", TK_OF_COMPONENTS},                  \
    {"scale", "of the prior on a variance", TK_OF_COMPONENTS}
/* clang-format on */

#endif
