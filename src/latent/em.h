/* The maximum likelihood of a model with hidden classes. */
#ifndef TK_LATENT_EM_H
#define TK_LATENT_EM_H

#include "model/families/classes.h"
#include "sample/optimize/maximize.h"

/* The highest maximum that is not spurious. `maximum->w` must have room. */
tokui_status tk_maximize_by_em(const tk_classes *model, const tk_random *random, tk_pool *pool,
                               tk_maximum *maximum, tokui_error *err);

#endif
