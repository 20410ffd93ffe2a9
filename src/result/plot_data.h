/* The data that the figures need of a posterior, kept after its draws are gone. */
#ifndef TK_RESULT_PLOT_DATA_H
#define TK_RESULT_PLOT_DATA_H

#include <stdbool.h>
#include <stddef.h>

enum {
    TK_PLOT_NAME = 96,
    TK_PLOT_POINTS = 200,
    TK_PLOT_ROWS = 500,
    TK_PLOT_TRACES = 8,
    TK_PLOT_CHAINS = 4,
    TK_PLOT_STEPS = 200,
    TK_PLOT_BINS = 40
};

typedef struct tk_chain_trace {
    char name[TK_PLOT_NAME];
    double values[TK_PLOT_CHAINS][TK_PLOT_STEPS];
    double centres[TK_PLOT_BINS], density[TK_PLOT_BINS];
} tk_chain_trace;

/* It holds no pointer, so it passes between processes as it is. */
typedef struct tk_plot_data {
    /* Under a curve the data are rows; under the others, a histogram. */
    enum { TK_NO_PLOT, TK_PLOT_DENSITY, TK_PLOT_REPLICATES, TK_PLOT_CURVE } form;
    char x_name[TK_PLOT_NAME], y_name[TK_PLOT_NAME];
    size_t count, data_count;
    bool is_thinned; /* the data are not all the rows */
    double x[TK_PLOT_POINTS], middle[TK_PLOT_POINTS];
    double low[TK_PLOT_POINTS], high[TK_PLOT_POINTS]; /* 5% and 95% */
    double data_x[TK_PLOT_ROWS], data_y[TK_PLOT_ROWS];

    size_t trace_count, chains, steps, stride;
    tk_chain_trace traces[TK_PLOT_TRACES];
} tk_plot_data;

#endif
