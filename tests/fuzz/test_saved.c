/* The reader of saved fits: any bytes give a result that can be used, or a message. The inputs are
 * bodies, which get a sound header here, as a checksum would turn nearly all of them away. */
#include <string.h>
#include <zlib.h>

#include "base/text.h"
#include "fuzz/fuzz.h"
#include "support/check.h"
#include "tokui/use.h"

enum { HEADER = 40, ROWS = 6 };

static int append(void *user, const char *bytes, size_t length)
{
    tk_text_append(user, bytes, length);
    return 0;
}

static tokui_table *small_table(void)
{
    static const double Y[ROWS] = {1, 3, 0, 4, 2, 7}, X[ROWS] = {0.5, 1, 2, 3, 5, 8};
    static const char *const WORDS[ROWS] = {"a", "b", "a", "c", "b", "c"}, *const LEVELS[] = {"v",
                                                                                              "u"};
    static const int CODES[ROWS] = {0, 1, 1, 0, 0, 1};
    tokui_table *table = NULL;
    tokui_error err;
    assert_ok(tokui_table_new("small", ROWS, &table, &err), err);
    assert_ok(tokui_table_add_numbers(table, "y", Y, &err), err);
    assert_ok(tokui_table_add_numbers(table, "x", X, &err), err);
    assert_ok(tokui_table_add_text(table, "g", WORDS, &err), err);
    assert_ok(tokui_table_add_levels(table, "f", CODES, LEVELS, COUNT(LEVELS), &err), err);
    return table;
}

static void render(const tokui_result *result)
{
    static const char *const FORMATS[] = {"text", "latex", "csv", "methods"};
    tokui_error err;
    for (size_t f = 0; f <= COUNT(FORMATS); f++) {
        char *text = NULL;
        assert_ok(f < COUNT(FORMATS)
                      ? tokui_result_render(result, FORMATS[f], TOKUI_RENDER_DETAILS, &text, &err)
                      : tokui_result_json(result, 0, &text, &err),
                  err);
        tokui_text_free(text);
    }
}

static void use(const tokui_result *saved, tokui_error *err)
{
    const tokui_options options = {.size = sizeof options, .threads = 1};
    tokui_table *table = small_table();
    tokui_result *made = NULL;
    tokui_posterior *posterior = NULL;
    tk_text bytes = {0};
    render(saved);
    assert_ok(tokui_result_save(saved, append, &bytes, err), *err);
    if (tokui_result_predict(saved, table, &options, &made, err) == TOKUI_OK) {
        render(made);
        tokui_result_free(made);
    }
    if (tokui_result_fit(saved, 0, &options, &made, &posterior, err) == TOKUI_OK) {
        render(made);
        tokui_posterior_write_replicates(posterior, append, &bytes, err);
        tokui_result_free(made);
    }
    tk_text_free(&bytes);
    tokui_posterior_free(posterior);
    tokui_table_free(table);
}

static const char *try_body(fuzz_bytes input, const char *path, void *context)
{
    (void)path;
    tokui_error *err = context;
    const uint64_t numbers[] = {1, input.size,
                                crc32_z(0, (const unsigned char *)input.data, input.size)};
    tk_text file = {0};
    tk_text_printf(&file, "tokui saved fit\n");
    tk_text_append(&file, (const char *)numbers, sizeof numbers);
    tk_text_append(&file, input.data, input.size);
    tokui_result *saved = NULL;
    *err = (tokui_error){0};
    const tokui_status status = tokui_result_load("f", file.data, file.length, &saved, err);
    tk_text_free(&file);
    assert_true(status == TOKUI_OK ||
                (status == TOKUI_EDATA && strncmp(err->message, "f: ", 3) == 0));
    if (saved)
        use(saved, err);
    tokui_result_free(saved);
    return err->message;
}

TEST(mutated_saved_fits)
{
    static const char *const SPECS[][2] = {
        {"poisson(y ~ x + f)"},
        {"y ~ x + (1 | g)"},
        {"mixture(y, k=2)"},
        {"hmm(y, states=2)"},
        {"factor(y + x, k=1)"},
        {"latent_class(f + g, k=2)"},
        {"param m ~ normal(0, 9)\ny ~ student_t(3, m, 2)", "polynomial(y ~ x, degree=1)"}};
    static const char *const WORDS[] = {"\xff\xff\xff\xff", "\xf8\x7f", "\xf0\x7f", "\x01",
                                        ".model",           "k=3",      NULL};
    const tokui_options options = {sizeof options,
                                   1,
                                   1,
                                   .chains = 1,
                                   .warmup = 20,
                                   .iterations = 20,
                                   .budget = 20,
                                   .criteria = "prediction",
                                   .keep = 1};
    tokui_table *table = small_table();
    tk_text files[COUNT(SPECS)] = {{0}};
    fuzz_bytes samples[COUNT(SPECS)];
    tokui_error err;
    for (size_t s = 0; s < COUNT(SPECS); s++) {
        tokui_result *result = NULL;
        assert_ok(tokui_compare(table, SPECS[s], SPECS[s][1] ? 2 : 1, &options, &result, &err),
                  err);
        assert_ok(tokui_result_save(result, append, &files[s], &err), err);
        tokui_result_free(result);
        samples[s] = (fuzz_bytes){files[s].data + HEADER, files[s].length - HEADER};
        assert_string_equal(try_body(samples[s], NULL, &err), "");
    }
    assert_true(fuzz_run(&(fuzz_plan){"saved_fits", try_body, &err, samples, COUNT(SPECS), WORDS,
                                      3000}) > 3);
    for (size_t s = 0; s < COUNT(SPECS); s++)
        tk_text_free(&files[s]);
    tokui_table_free(table);
}

TEST_MAIN(CASE(mutated_saved_fits))
