/* What the figures need of a posterior, kept after its draws are gone. */
#ifndef TK_RESULT_PLOT_DATA_H
#define TK_RESULT_PLOT_DATA_H

#include <stdbool.h>
#include <stddef.h>

enum {
    TK_SKETCH_NAME = 96,
    TK_SKETCH_POINTS = 200,
    TK_SKETCH_ROWS = 500,
    TK_SKETCH_TRACES = 8,
    TK_SKETCH_CHAINS = 4,
    TK_SKETCH_STEPS = 200,
    TK_SKETCH_BINS = 40
};

typedef struct tk_chain_trace {
    char name[TK_SKETCH_NAME];
    double values[TK_SKETCH_CHAINS][TK_SKETCH_STEPS];
    double centres[TK_SKETCH_BINS], density[TK_SKETCH_BINS];
} tk_chain_trace;

/* It holds no pointer, so it passes between processes as it is. */
typedef struct tk_sketch {
    /* Under a curve the data are rows; under the others, a histogram. */
    enum { TK_NO_SKETCH, TK_SKETCH_DENSITY, TK_SKETCH_REPLICAS, TK_SKETCH_CURVE } form;
    char x_name[TK_SKETCH_NAME], y_name[TK_SKETCH_NAME];
    size_t count, data_count;
    bool is_thinned; /* the data are not all the rows */
    double x[TK_SKETCH_POINTS], middle[TK_SKETCH_POINTS];
    double low[TK_SKETCH_POINTS], high[TK_SKETCH_POINTS]; /* 5% and 95% */
    double data_x[TK_SKETCH_ROWS], data_y[TK_SKETCH_ROWS];

    size_t trace_count, chains, steps, stride;
    tk_chain_trace traces[TK_SKETCH_TRACES];
} tk_sketch;

#endif
