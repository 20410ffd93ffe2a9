/* A small table, and models on it, for the language's tests. */
#ifndef TESTS_LANGUAGE_MODELS_H
#define TESTS_LANGUAGE_MODELS_H

#include <stdio.h>
#include <string.h>

#include "model/language/model.h"
#include "simd/isa.h"
#include "support/check.h"

enum { MAX_DIM = 64 };

/* The cells, as functions of the row from 0, so that tests can work out their own answers. */
static inline double x_at(size_t i)
{
    return 1.5 * sin(1.7 * (double)i + 0.3);
}

static inline double y_at(size_t i)
{
    return 2 * cos(2.3 * (double)i + 0.1);
}

static inline double positive_at(size_t i)
{
    return exp(y_at(i) / 2);
}

static inline double share_at(size_t i)
{
    return 0.5 + y_at(i) / 5;
}

static inline double count_at(size_t i)
{
    return (double)(i * 3 % 7);
}

static inline double trials_at(size_t i)
{
    return (double)(6 + i % 4);
}

static inline double flag_at(size_t i)
{
    return i % 5 < 2;
}

static inline double kind_at(size_t i)
{
    return (double)(i % 3 + 1);
}

static inline double year_at(size_t i)
{
    return i % 2 ? 1990 : 2000;
}

/* The text column `group` runs b, a, c, b, a, c, so its levels are in step with `kind`. */
static inline tokui_table *sample_table(size_t n)
{
    static const struct {
        const char *name;
        double (*at)(size_t);
    } COLUMNS[] = {
        {"x", x_at},         {"y", y_at},           {"positive", positive_at}, {"share", share_at},
        {"count", count_at}, {"trials", trials_at}, {"flag", flag_at},         {"kind", kind_at},
        {"year", year_at},   {"my x", x_at},        {"Sepal.Length", x_at},    {"身長", x_at}};
    tokui_table *table = NULL;
    tokui_error err;
    double *values = calloc(n, sizeof *values);
    const char **groups = calloc(n, sizeof *groups);
    assert_ok(tokui_table_new("data", n, &table, &err), err);
    for (size_t c = 0; c < COUNT(COLUMNS); c++) {
        for (size_t i = 0; i < n; i++)
            values[i] = COLUMNS[c].at(i);
        assert_ok(tokui_table_add_numbers(table, COLUMNS[c].name, values, &err), err);
    }
    for (size_t i = 0; i < n; i++)
        groups[i] = (const char *[]){"b", "a", "c"}[i % 3];
    assert_ok(tokui_table_add_text(table, "group", groups, &err), err);
    free(values);
    free(groups);
    return table;
}

typedef struct subject {
    tk_model *model;
    void *work;
    const char *text;
} subject;

static inline subject with_work(tk_model *model, const char *text)
{
    return (subject){model, model->type->work_new(model, &model->arena), text};
}

static inline tokui_status try_model(const char *text, const tokui_table *table, tk_model **model,
                                     tokui_error *err)
{
    const tk_frame frame = tk_frame_whole(table);
    return tk_language_model_new(&(tk_model_text){.source = {"m", text}}, &frame, model, err);
}

/* On the first n rows of the sample table. */
static inline subject build(const char *text, size_t n)
{
    tokui_table *table = sample_table(n);
    tk_model *model = NULL;
    tokui_error err;
    assert_ok(try_model(text, table, &model, &err), err);
    tokui_table_free(table);
    return with_work(model, text);
}

static inline tk_density density_at(subject s, const double *w)
{
    tk_density density = {NAN, NAN};
    s.model->type->evaluate(s.model, s.work, w, (tk_powers){1, 1}, &density, NULL);
    return density;
}

/* Fails on NaN, and shows the model. */
static inline void expect_near(const char *text, const char *what, double got, double want,
                               double tolerance)
{
    if (got != want && !(fabs(got - want) <= tolerance))
        fail_msg("%s is %.15g, not within %.3g of %.15g, in\n%s", what, got, tolerance, want, text);
}

static inline void use_isa(tk_isa isa)
{
    setenv("TOKUI_SIMD", (const char *[]){"portable", "avx2", "avx512"}[isa], 1);
}

#endif
