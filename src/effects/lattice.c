/* The generator g is built component by component (Sloan and Reztsov 2002). Each minimises the
 * worst-case error for periodic functions of one square-integrable mixed derivative:
 *   P = -1 + mean over k of the product over j of (1 + WEIGHT B2(k g_j / nodes mod 1)),
 * where B2(u) = u^2 - u + 1/6. */
#include "effects/lattice.h"

#include <math.h>

#include "base/special.h"

static const double WEIGHT = 4;

static double factor_at(size_t k, size_t g, size_t nodes)
{
    const double u = (double)(k * g % nodes) / (double)nodes;
    return 1 + WEIGHT * (u * u - u + 1.0 / 6);
}

tk_lattice tk_lattice_of(size_t dim, size_t nodes)
{
    /* With m nodes along each axis, the spacing at the centre is 4 scale / m and the last node lies
     * near scale log(m). The factor and the power balance those errors, and the least scale is the
     * best for plain Monte Carlo. */
    static const double SCALE_FACTOR = 0.6, SCALE_POWER = 0.55, MIN_SCALE = 0.58;
    const double along_axis = pow((double)nodes, 1 / (double)tk_max_size(dim, 1));
    tk_lattice lattice = {nodes,
                          .scale = fmax(MIN_SCALE, SCALE_FACTOR * pow(along_axis, SCALE_POWER))};
    double products[TK_MAX_NODES_A_GROUP];
    for (size_t k = 0; k < nodes; k++)
        products[k] = 1;
    for (size_t j = 0; j < tk_min_size(dim, TK_MAX_LATTICE_DIM); j++) {
        size_t best = 1;
        double least = INFINITY;
        for (size_t g = 1; j > 0 && 2 * g <= nodes; g++) {
            double error = 0;
            for (size_t k = 0; k < nodes; k++)
                error += products[k] * factor_at(k, g, nodes);
            if (error < least) {
                least = error;
                best = g;
            }
        }
        for (size_t k = 0; k < nodes; k++)
            products[k] *= factor_at(k, best, nodes);
        lattice.steps[j] = (double)best / (double)nodes;
    }
    return lattice;
}
