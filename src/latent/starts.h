/* Sums to start a variational climb from, made from the rows as EM programs make theirs. */
#ifndef TK_LATENT_STARTS_H
#define TK_LATENT_STARTS_H

#include "latent/variational.h"

/* One thread's scratch space. */
typedef struct tk_class_starts {
    tk_variational_work variational;
    double *precisions;        /* of the features that are coordinates, and 0 for the others */
    const tk_emission *tilted; /* or NULL: an emission whose guess at a covariance replaces those */
    double *chances, *weight;  /* k runs of tk_padded(n), and one */
    double *distance;          /* another */
    double *theta, *sums;
} tk_class_starts;

/* Check the arena. */
tk_class_starts tk_class_starts_new(const tk_classes *model, tk_arena *arena);

/* Each sets the sums of n rows in all, with the classes past those in use empty. */

/* Of `count` clusters by k-means. */
void tk_start_afresh(tk_class_starts *self, size_t count, tk_random *random, double *sums);

/* Of an optimum at `beta` that has an empty class, with class number `rank` among its occupied ones
 * split in two. `way` counts the ways to do that, round and round. */
enum { TK_WAYS_TO_SPLIT = 3 };
void tk_start_by_splitting(tk_class_starts *self, const tk_variational *parent, double beta,
                           size_t rank, size_t way, tk_random *random, double *sums);

#endif
