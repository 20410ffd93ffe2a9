/* w_j = exp(x_j) / sum exp(x), with the derivatives w_j (1[h = j] - w_h) in x_h. O(models^2). */
#include "criteria/weights.h"

#include <math.h>

void tk_softmax(const tk_estimate *scores, size_t models, tk_estimate *weights)
{
    double top = -INFINITY, total = 0;
    for (size_t j = 0; j < models; j++)
        top = fmax(top, scores[j].value);
    for (size_t j = 0; j < models; j++)
        total += exp(scores[j].value - top);
    for (size_t j = 0; j < models; j++)
        weights[j] = (tk_estimate){exp(scores[j].value - top) / total, 0, NAN};
    for (size_t j = 0; j < models; j++) {
        double variance = 0;
        for (size_t h = 0; h < models; h++) {
            const double derivative = weights[j].value * ((h == j) - weights[h].value);
            variance +=
                derivative == 0 ? 0 : derivative * derivative * scores[h].mcse * scores[h].mcse;
        }
        weights[j].mcse = sqrt(variance);
    }
}
