/* Sorting is by radix, and the quantiles of neighbouring ranks share a Taylor series: both
 * O(count). */
#include "criteria/ranks.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

#include "base/special.h"

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS, SHORT_RUN = 32 };

/* Blom's 3/8; and the squared step up to which the series is good to 1e-12. */
static const double RANK_OFFSET = 0.375, MAX_SQUARED_STEP = 1e-4;

/* Integers in the order of the doubles. */
static uint64_t sort_key(double value)
{
    uint64_t bits;
    value += 0.0; /* -0 ties with 0 */
    memcpy(&bits, &value, sizeof bits);
    return bits >> 63 ? ~bits : bits | (uint64_t)1 << 63;
}

static void insertion_sort(tk_ranked *items, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        const tk_ranked item = items[i];
        size_t at = i;
        for (; at > 0 && items[at - 1].value > item.value; at--)
            items[at] = items[at - 1];
        items[at] = item;
    }
}

/* A radix sort from the highest bits that differ, so at most 64 / DIGIT_BITS calls deep. */
void tk_sort_ranked(tk_ranked *items, size_t count, tk_ranked *spare)
{
    if (count <= SHORT_RUN) {
        insertion_sort(items, count);
        return;
    }
    uint64_t low = UINT64_MAX, high = 0;
    for (size_t i = 0; i < count; i++) {
        const uint64_t key = sort_key(items[i].value);
        low = key < low ? key : low;
        high = key > high ? key : high;
    }
    if (low == high)
        return;
    const int width = 64 - __builtin_clzll(high - low);
    const int shift = width > DIGIT_BITS ? width - DIGIT_BITS : 0;
    size_t ends[DIGITS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        ends[((sort_key(items[i].value) - low) >> shift) + 1]++;
    for (size_t digit = 1; digit < DIGITS; digit++)
        ends[digit] += ends[digit - 1];
    for (size_t i = 0; i < count; i++)
        spare[ends[(sort_key(items[i].value) - low) >> shift]++] = items[i];
    memcpy(items, spare, count * sizeof *items);
    for (size_t digit = 0, start = 0; digit < DIGITS; start = ends[digit++])
        if (ends[digit] - start > 1)
            tk_sort_ranked(items + start, ends[digit] - start, spare);
}

double tk_ranked_quantile(const tk_ranked *sorted, size_t count, double probability)
{
    const double position = probability * (double)(count - 1), share = position - floor(position);
    const size_t below = (size_t)position;
    const double low = sorted[below].value, high = sorted[tk_min_size(below + 1, count - 1)].value;
    return low == high ? low : (1 - share) * low + share * high;
}

/* The last quantile that was computed in full, with the derivative there. */
typedef struct anchor {
    double p, x, derivative;
} anchor;

/* By Taylor's series from the anchor, where that is close. */
static double normal_quantile_near(anchor *from, double p)
{
    const double x = from->x, xx = x * x, d = (p - from->p) * from->derivative;
    if (d * d * (1 + xx) < MAX_SQUARED_STEP) {
        const double fourth = x * (7 + 6 * xx) / 24 + d * (7 + xx * (46 + 24 * xx)) / 120;
        return x + d * (1 + d * (x / 2 + d * ((1 + 2 * xx) / 6 + d * fourth)));
    }
    const double exact = tk_normal_quantile(p);
    *from = (anchor){p, exact, exp((exact * exact + TK_LOG_2PI) / 2)};
    return exact;
}

void tk_normal_scores(const tk_ranked *sorted, size_t count, double *scores)
{
    anchor from = {0.5, 0, exp(TK_LOG_2PI / 2)};
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && sorted[end].value == sorted[first].value)
            end++;
        const double rank = (double)(first + end + 1) / 2;
        const double score = normal_quantile_near(&from, (rank - RANK_OFFSET) /
                                                             ((double)count + 1 - 2 * RANK_OFFSET));
        for (size_t i = first; i < end; i++)
            scores[sorted[i].place] = score;
    }
}
