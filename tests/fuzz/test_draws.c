/* Whatever a file holds, tokui loo gives finite criteria or an error that names the file. */
#include <stdio.h>
#include <string.h>
#include <zlib.h>

#include "base/text.h"
#include "fuzz/fuzz.h"
#include "support/check.h"
#include "tokui/loo.h"

enum { ROWS = 30 };

static void check_result(const tokui_result *result, tokui_error *err)
{
    char *json = NULL, *text = NULL;
    double elpd = NAN;
    assert_ok(tokui_result_number(result, 0, "elpd_loo", &elpd, err), *err);
    assert_true(isfinite(elpd));
    assert_ok(tokui_result_json(result, TOKUI_JSON_POINTWISE, &json, err), *err);
    assert_ok(tokui_result_text(result, &text, err), *err);
    tokui_text_free(json);
    tokui_text_free(text);
    const char *code = "fine";
    tokui_result_warning(result, 0, &code, NULL);
    snprintf(err->message, sizeof err->message, "%s", code);
}

/* Gives the file as `files` chains, or as the groups if that is 0. */
static const char *run_loo(const char *path, size_t files, tokui_error *err)
{
    const tokui_loo_options options = {sizeof options, .threads = 1,
                                       .groups_file = files == 0 ? path : NULL};
    const tokui_log_lik block = {sizeof block, (const double[]){-1, -2, -3, -4, -2, -1, -5, -3},
                                 .draws = 2, .observations = 4};
    tokui_loo *loo = NULL;
    tokui_result *result = NULL;
    tokui_status status = tokui_loo_new(&options, &loo, err);
    for (size_t f = 0; f < files && status == TOKUI_OK; f++)
        status = tokui_loo_add_file(loo, path, NULL, err);
    if (status == TOKUI_OK && files == 0)
        status = tokui_loo_add_observations(loo, &block, err);
    if (status == TOKUI_OK)
        status = tokui_loo_finish(loo, &result, err);
    tokui_loo_free(loo);
    if (status == TOKUI_OK)
        check_result(result, err);
    else if (status != TOKUI_EDATA || !strstr(err->message, path))
        fail_msg("status %d: %s", (int)status, err->message);
    tokui_result_free(result);
    return err->message;
}

static double value_at(int row, int column)
{
    return -1 - column + sin(row * (column + 1.7));
}

/* `format` takes the row's number and three values. */
static fuzz_bytes table(tk_text *text, const char *head, const char *format, const char *tail)
{
    tk_text_printf(text, "%s", head);
    for (int row = 0; row < ROWS; row++)
        tk_text_printf(text, format, row, value_at(row, 0), value_at(row, 1), value_at(row, 2));
    tk_text_printf(text, "%s", tail);
    return (fuzz_bytes){text->data, text->length};
}

static const char *try_text(fuzz_bytes input, const char *path, void *err)
{
    return run_loo(path, input.data[0] == '#' ? 2 : 1, err);
}

/* Arrays and gzip files start with a byte that no label does. */
static const char *try_array_or_groups(fuzz_bytes input, const char *path, void *err)
{
    return run_loo(path, input.data[0] == '\x93' || input.data[0] == '\x1f', err);
}

static const char *const CSV_WORDS[] = {",",
                                        ";",
                                        "\t",
                                        " ",
                                        "\n",
                                        "\r",
                                        "\"",
                                        "#",
                                        ".",
                                        "[",
                                        "]",
                                        "nan",
                                        "-inf",
                                        "NA",
                                        "e9",
                                        "\xEF\xBB\xBF",
                                        "\xE3\x81",
                                        "chain,",
                                        "lp__,",
                                        "log_lik.",
                                        "log_lik[0,1],",
                                        "\n# Adaptation terminated\n",
                                        "\n# save_warmup=1\n",
                                        "\n# thin = ",
                                        "\n# method = variational\n",
                                        "\n,,,\n",
                                        NULL};

TEST(mutated_csv_draws)
{
    tk_text texts[6] = {{0}};
    const fuzz_bytes samples[] = {
        table(&texts[0],
              "# stan_version_major = 2\n# model = m\n# num_samples = 58\n# num_warmup = 1\n"
              "# save_warmup = true\n# thin = 2\nlp__,log_lik.1.1,log_lik.2.1,y\n",
              "%d,%.5g,%.5g,%.5g\n", "#\n#  Elapsed Time: 1 seconds\n"),
        table(&texts[1], "lp__,mu,log_lik.1,log_lik.2\n0,1,2,3\n# Adaptation terminated\n",
              "%d,%.3f,%.3f,%.3f\n", ""),
        table(&texts[4], "", "-%d.5,%.4f,%.4f,%.4f\n", ""),
        table(&texts[5], "Title\r\n\"\";\"y[1]\";\"y[2]\";\"y[3]\"\r\n",
              "\"%d\";%.0f,25;%.0f,5;%.0f\r\n", ";;;\r\n"),
        table(&texts[2], "\t0\t1\t2\n", "%d\t%.4f\t%.4f\t%.4f\n", ""),
        table(&texts[3], ".draw chain a b c\n", "%d 1 %.4e %.4e %.4e\n", "")};
    tokui_error err;
    const fuzz_plan plan = {"csv_draws", try_text, &err, samples, COUNT(samples), CSV_WORDS, 4500};
    assert_true(fuzz_run(&plan) >= 40);
    for (size_t t = 0; t < COUNT(texts); t++)
        tk_text_free(&texts[t]);
}

static fuzz_bytes array(tk_text *text, const char *type, const char *order, const char *shape)
{
    tk_text_append(text, "\x93NUMPY\1\0\x56\0", 10);
    tk_text_printf(text, "{'descr': '%s', 'fortran_order': %-5s, 'shape': %-33s}\n", type, order,
                   shape);
    text->data[8] = (char)(text->length - 10);
    for (int at = 0; at < 2 * ROWS; at++) {
        const double wide = value_at(at / 2, at % 2);
        const float narrow = (float)wide;
        tk_text_append(text, type[2] == '8' ? (const char *)&wide : (const char *)&narrow,
                       type[2] == '8' ? sizeof wide : sizeof narrow);
    }
    return (fuzz_bytes){text->data, text->length};
}

static fuzz_bytes gzipped(fuzz_bytes plain, unsigned char *out, unsigned room)
{
    z_stream stream = {(unsigned char *)plain.data, (unsigned)plain.size, .next_out = out,
                       .avail_out = room};
    assert_int_equal(deflateInit2(&stream, 0, Z_DEFLATED, 15 + 16, 8, Z_DEFAULT_STRATEGY), Z_OK);
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    deflateEnd(&stream);
    return (fuzz_bytes){(const char *)out, stream.total_out};
}

TEST(mutated_arrays_and_groups)
{
    static const char *const WORDS[] = {"(",   ")", ", ", "1, ", "True", "False", ">f8",
                                        "<f4", "'", "\n", "\"",  ",",    NULL};
    unsigned char packed[2048];
    tk_text texts[2] = {{0}};
    const fuzz_bytes rows = array(&texts[0], "<f8", "False", "(30, 2)");
    const fuzz_bytes samples[] = {
        rows,
        array(&texts[1], "<f4", "True", "(2, 15, 2)"),
        gzipped(rows, packed, sizeof packed),
        FUZZ_LITERAL("a\nb\na\nc\n"),
        FUZZ_LITERAL("school\n1\n2\n2\n1\n"),
        FUZZ_LITERAL("\"\",\"x\"\n\"1\",\"a\"\n\"2\",\"a\"\n\"3\",\"b\"\n\"4\",\"b\"\n")};
    tokui_error err;
    const fuzz_plan plan = {
        "arrays_and_groups", try_array_or_groups, &err, samples, COUNT(samples), WORDS, 6000};
    assert_true(fuzz_run(&plan) >= 20);
    for (size_t t = 0; t < COUNT(texts); t++)
        tk_text_free(&texts[t]);
}

TEST_MAIN(CASE(mutated_csv_draws), CASE(mutated_arrays_and_groups))
