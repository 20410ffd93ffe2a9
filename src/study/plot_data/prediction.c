/* The predictive distribution of the first response, in the form that suits the model. */
#include <math.h>

#include "base/special.h"
#include "model/families/parts/columns.h"
#include "simd/isa.h"
#include "study/plot_data/histogram.h"
#include "study/plot_data/plot_data.h"

enum {
    DRAWS = 4000,
    HISTOGRAM_DRAWS = 400,
    CURVE_POINTS = 50,
    MAX_BINS = 60,
    REPLICATE_ROWS = 2000
};

typedef struct predictive_plot {
    tk_arena arena;
    const tk_draws *draws;
    const tk_model *fitted;
    const tk_frame *frame;
    tk_frame observed; /* the rows that have the response */
    tk_plot_data *plot;
    const char *response;
    double *y;
    tokui_table *grid;
    tk_model *model; /* on the rows at hand */
    void *work;
    double *drawn;  /* the responses of one draw, then their means */
    double *series; /* by point, then draw */
    tk_random random;
} predictive_plot;

/* Whether an attempt failed in a way that another form of figure may avoid. */
static bool needs_other_form(tokui_status status)
{
    return status != TOKUI_OK && status != TOKUI_ENOMEM;
}

static const double *draw_at(const predictive_plot *self, size_t d, size_t draws)
{
    return tk_draws_at(self->draws, d * tk_draws_count(self->draws) / draws);
}

static tokui_status move_to(predictive_plot *self, const tk_frame *frame, bool with_responses,
                            tokui_error *err)
{
    tk_model_free(self->model);
    self->model = NULL;
    TK_TRY(self->fitted->type->rebind(self->fitted, frame, with_responses, &self->model, err));
    if (self->model->warnings.count > 0)
        return tk_fail(err, TOKUI_EDATA, "the model does not hold between its levels");
    self->work = self->fitted->type->work_new(self->model, &self->arena);
    self->drawn =
        TK_NEW(&self->arena, double, 2 * tk_padded(frame->n) * self->fitted->response_count);
    return self->arena.failed ? tk_no_memory(err) : TOKUI_OK;
}

/* Onto a table whose one column is the plot's x. */
static tokui_status move_to_grid(predictive_plot *self, const char *name, bool is_response,
                                 double from, double step, size_t count, tokui_error *err)
{
    tk_plot_data *plot = self->plot;
    plot->count = count;
    for (size_t i = 0; i < count; i++)
        plot->x[i] = from + step * (double)i;
    tk_model_free(self->model);
    tokui_table_free(self->grid);
    self->model = NULL;
    self->grid = NULL;
    TK_TRY(tokui_table_new("the grid", count, &self->grid, err));
    TK_TRY(tokui_table_add_numbers(self->grid, name, plot->x, err));
    const tk_frame frame = tk_frame_whole(self->grid);
    return move_to(self, &frame, is_response, err);
}

/* Sets the band from the series, and the middle to their mean. */
static void summarise(const predictive_plot *self, size_t draws)
{
    tk_plot_data *plot = self->plot;
    for (size_t i = 0; i < plot->count; i++) {
        double *values = self->series + i * draws;
        plot->middle[i] = 0;
        for (size_t d = 0; d < draws; d++)
            plot->middle[i] += values[d] / (double)draws;
        tk_sort_numbers(values, draws);
        plot->low[i] = values[draws / 20];
        plot->high[i] = values[draws - 1 - draws / 20];
    }
}

/* Where there is no mean, the median stands for it. */
static void draw_rows(predictive_plot *self)
{
    const size_t n = self->plot->count = self->model->n;
    double *means = self->drawn + n * self->fitted->response_count, sums[TK_PLOT_POINTS] = {0};
    for (size_t d = 0; d < DRAWS; d++) {
        self->fitted->type->draw_responses(self->model, self->work, draw_at(self, d, DRAWS),
                                           &self->random, self->drawn, means);
        for (size_t i = 0; i < n; i++) {
            self->series[i * DRAWS + d] = self->drawn[i];
            sums[i] += means[i];
        }
    }
    summarise(self, DRAWS);
    for (size_t i = 0; i < n; i++)
        self->plot->middle[i] =
            isfinite(sums[i]) ? sums[i] / DRAWS : self->series[i * DRAWS + DRAWS / 2];
}

/* Whole numbers get bins of a whole width. Sets `is_whole`. */
static tk_bins bins_of(const double *values, size_t n, bool *is_whole)
{
    double low = INFINITY, high = -INFINITY;
    *is_whole = true;
    for (size_t i = 0; i < n; i++) {
        low = fmin(low, values[i]);
        high = fmax(high, values[i]);
        *is_whole &= values[i] == floor(values[i]) && fabs(values[i]) < 1e15;
    }
    const double wanted = fmin(MAX_BINS, ceil(3 * sqrt((double)n)));
    if (!*is_whole)
        return (tk_bins){low, (high > low ? high - low : 1) / wanted, (size_t)wanted};
    const double width = ceil((high - low + 1) / wanted);
    return (tk_bins){low - 0.5, width, (size_t)ceil((high - low + 1) / width)};
}

/* A little past the data where the model's support allows. */
static tokui_status draw_density(predictive_plot *self, tk_bins bins, bool is_whole,
                                 tokui_error *err)
{
    const double from = bins.low + (is_whole ? 0.5 : 0),
                 span = bins.width * (double)bins.count - (is_whole ? bins.width : 0);
    const double step = is_whole ? ceil((span + 1) / TK_PLOT_POINTS) : span / (TK_PLOT_POINTS - 1);
    tokui_status status = is_whole ? TOKUI_EDATA
                                   : move_to_grid(self, self->response, true, from - span / 10,
                                                  1.2 * step, TK_PLOT_POINTS, err);
    if (needs_other_form(status))
        status = move_to_grid(self, self->response, true, from, step,
                              is_whole ? (size_t)(span / step) + 1 : TK_PLOT_POINTS, err);
    TK_TRY(status);
    for (size_t d = 0; d < DRAWS; d++) {
        if (!self->fitted->type->pointwise(self->model, self->work, draw_at(self, d, DRAWS), 0,
                                           self->model->n, self->drawn))
            return tk_model_failed(self->model, err);
        for (size_t i = 0; i < self->model->n; i++)
            self->series[i * DRAWS + d] = exp(self->drawn[i]);
    }
    summarise(self, DRAWS);
    self->plot->form = TK_PLOT_DENSITY;
    return TOKUI_OK;
}

/* One response's density among several, or along a series, shows in replicated histograms. */
static tokui_status draw_histograms(predictive_plot *self, tk_bins bins, tokui_error *err)
{
    const size_t n = tk_min_size(self->frame->n, REPLICATE_ROWS);
    double heights[MAX_BINS];
    TK_TRY(move_to(self, &(tk_frame){self->frame->table, self->frame->rows, n}, false, err));
    self->plot->count = bins.count;
    for (size_t d = 0; d < HISTOGRAM_DRAWS; d++) {
        self->fitted->type->draw_responses(
            self->model, self->work, draw_at(self, d, HISTOGRAM_DRAWS), &self->random, self->drawn,
            self->drawn + n * self->fitted->response_count);
        tk_histogram(bins, self->drawn, n, self->plot->x, heights);
        for (size_t b = 0; b < bins.count; b++)
            self->series[b * HISTOGRAM_DRAWS + d] = heights[b];
    }
    summarise(self, HISTOGRAM_DRAWS);
    self->plot->form = TK_PLOT_REPLICATES;
    return TOKUI_OK;
}

static tokui_status without_predictors(predictive_plot *self, tokui_error *err)
{
    tk_plot_data *plot = self->plot;
    bool is_whole = false;
    const tk_bins bins = bins_of(self->y, self->frame->n, &is_whole);
    plot->data_count = bins.count;
    tk_histogram(bins, self->y, self->frame->n, plot->data_x, plot->data_y);
    tk_set_plot_name(plot->x_name, "", self->response);
    tk_set_plot_name(plot->y_name, "", "density");
    const bool has_density = self->fitted->response_count == 1 && !self->fitted->is_series;
    const tokui_status status = has_density ? draw_density(self, bins, is_whole, err) : TOKUI_EDATA;
    return needs_other_form(status) ? draw_histograms(self, bins, err) : status;
}

/* Fails where the predictor is text, or numbers that stand for levels. */
static tokui_status along_predictor(predictive_plot *self, size_t column, tokui_error *err)
{
    tk_plot_data *plot = self->plot;
    const char *name = self->frame->table->columns[column].name;
    const size_t n = self->frame->n;
    double *x = NULL, low = INFINITY, high = -INFINITY;
    TK_TRY(tk_frame_numbers(self->frame, column, &self->arena, &x, err));
    for (size_t i = 0; i < n; i++) {
        low = fmin(low, x[i]);
        high = fmax(high, x[i]);
    }
    TK_TRY(
        move_to_grid(self, name, false, low, (high - low) / (CURVE_POINTS - 1), CURVE_POINTS, err));
    draw_rows(self);
    plot->data_count = tk_min_size(n, TK_PLOT_ROWS);
    for (size_t i = 0; i < plot->data_count; i++) {
        plot->data_x[i] = x[i * n / plot->data_count];
        plot->data_y[i] = self->y[i * n / plot->data_count];
    }
    tk_set_plot_name(plot->x_name, "", name);
    return TOKUI_OK;
}

static tokui_status along_prediction(predictive_plot *self, tokui_error *err)
{
    tk_plot_data *plot = self->plot;
    const size_t n = self->frame->n, count = plot->data_count = tk_min_size(n, TK_PLOT_POINTS);
    size_t *rows = TK_NEW(&self->arena, size_t, count);
    tk_plot_data *unsorted = TK_NEW(&self->arena, tk_plot_data, 1);
    if (self->arena.failed)
        return tk_no_memory(err);
    for (size_t i = 0; i < count; i++) {
        rows[i] = tk_frame_row(self->frame, i * n / count);
        plot->data_y[i] = self->y[i * n / count];
    }
    TK_TRY(move_to(self, &(tk_frame){self->frame->table, rows, count}, false, err));
    draw_rows(self);
    *unsorted = *plot;
    for (size_t i = 0; i < count; i++) {
        const double own = plot->data_x[i] = unsorted->middle[i];
        size_t rank = 0;
        for (size_t other = 0; other < count; other++)
            rank += unsorted->middle[other] < own || (unsorted->middle[other] == own && other < i);
        plot->x[rank] = plot->middle[rank] = own;
        plot->low[rank] = unsorted->low[i];
        plot->high[rank] = unsorted->high[i];
    }
    tk_set_plot_name(plot->x_name, "predicted ", self->response);
    return TOKUI_OK;
}

static tokui_status add_prediction(predictive_plot *self, const tk_columns *columns,
                                   tokui_error *err)
{
    size_t column = 0;
    TK_TRY(tk_table_find(self->frame->table, self->response, &column, err));
    TK_TRY(tk_frame_observed(self->frame, column, &self->arena, &self->observed, err));
    self->frame = &self->observed;
    TK_TRY(tk_frame_numbers(self->frame, column, &self->arena, &self->y, err));
    if (!(self->series = TK_NEW(&self->arena, double, (size_t)TK_PLOT_POINTS *DRAWS)))
        return tk_no_memory(err);
    if (columns->count == columns->responses)
        return without_predictors(self, err);
    const tokui_status status = columns->count == columns->responses + 1
                                    ? along_predictor(self, columns->index[columns->responses], err)
                                    : TOKUI_EDATA;
    TK_TRY(needs_other_form(status) ? along_prediction(self, err) : status);
    tk_set_plot_name(self->plot->y_name, "", self->response);
    self->plot->form = TK_PLOT_CURVE;
    self->plot->is_thinned = self->plot->data_count < self->frame->n;
    return TOKUI_OK;
}

tokui_status tk_plot_data_of_prediction(const tk_draws *draws, const tk_random *random,
                                        const tk_frame *frame, const tk_columns *columns,
                                        tk_plot_data *plot, tokui_error *err)
{
    const tk_model *fitted = draws->model;
    if (!fitted->type->rebind || !fitted->type->draw_responses || fitted->response_count == 0 ||
        fitted->is_censored)
        return TOKUI_OK;
    predictive_plot self = {.draws = draws,
                            .fitted = fitted,
                            .frame = frame,
                            .plot = plot,
                            .response = fitted->response_names[0],
                            .random = tk_random_for(random, TK_STREAM_FIGURES, 0)};
    const tokui_status status = add_prediction(&self, columns, err);
    tk_model_free(self.model);
    tokui_table_free(self.grid);
    tk_arena_free(&self.arena);
    return status;
}
