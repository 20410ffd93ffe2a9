#include "data/draws/stan.h"

#include <string.h>

#include "data/draws/fields.h"

static tk_field next_word(const char **at, const char *end)
{
    static const char BREAKS[] = "# \t=,;";
    while (*at < end && strchr(BREAKS, **at))
        ++*at;
    const char *start = *at;
    while (*at < end && !strchr(BREAKS, **at))
        ++*at;
    return (tk_field){start, (size_t)(*at - start)};
}

static void keep_word(char *to, size_t room, tk_field word)
{
    const size_t length = word.length < room ? word.length : room - 1;
    memcpy(to, word.start, length);
    to[length] = '\0';
}

static void keep_count(size_t *to, tk_field word)
{
    double value = 0;
    if (tk_field_is_count(word, &value) && value < 1e15)
        *to = (size_t)value;
}

static void set_method(tk_stan_settings *settings, const char *method)
{
    keep_word(settings->method, sizeof settings->method, (tk_field){method, strlen(method)});
}

/* RStan names no method, but its algorithm tells. */
static void read_algorithm(tk_stan_settings *settings, tk_field name)
{
    settings->fixed_parameters = tk_field_is(name, "fixed_param");
    if (settings->method[0])
        return;
    if (tk_field_is(name, "meanfield") || tk_field_is(name, "fullrank"))
        set_method(settings, "variational");
    if (tk_field_is(name, "lbfgs") || tk_field_is(name, "bfgs") || tk_field_is(name, "newton"))
        set_method(settings, "optimize");
}

void tk_stan_read_comment(tk_stan_settings *settings, const tk_line *comment)
{
    const char *at = comment->start;
    const tk_field key = next_word(&at, comment->end), value = next_word(&at, comment->end);
    if (tk_field_is(key, "stan_version_major"))
        *settings = (tk_stan_settings){.seen = true};
    else if (tk_field_is(key, "model"))
        keep_word(settings->model, sizeof settings->model, value);
    else if (tk_field_is(key, "method"))
        keep_word(settings->method, sizeof settings->method, value);
    else if (tk_field_is(key, "num_samples") || tk_field_is(key, "output_samples"))
        keep_count(&settings->samples, value);
    else if (tk_field_is(key, "iter"))
        keep_count(&settings->iterations, value);
    else if (tk_field_is(key, "num_warmup") || tk_field_is(key, "warmup"))
        keep_count(&settings->warmup, value);
    else if (tk_field_is(key, "thin"))
        keep_count(&settings->thin, value);
    else if (tk_field_is(key, "save_warmup"))
        settings->saves_warmup = tk_field_is(value, "1") || tk_field_is(value, "true");
    else if (tk_field_is(key, "algorithm") || tk_field_is(key, "sampler_t"))
        read_algorithm(settings, value);
    else if (tk_field_is(key, "num_chains"))
        keep_count(&settings->chains, value);
    else if (tk_field_is(key, "id"))
        keep_count(&settings->id, value);
    else if (tk_field_is(key, "fitted_params")) /* a path may have blanks in it */
        keep_word(settings->fitted_params, sizeof settings->fitted_params,
                  (tk_field){value.start, (size_t)(comment->end - value.start)});
}

bool tk_stan_ends_warmup(const tk_line *comment)
{
    const char *at = comment->start;
    const tk_field first = next_word(&at, comment->end), second = next_word(&at, comment->end);
    return tk_field_is(first, "Adaptation") && tk_field_is(second, "terminated");
}

static size_t thinned(const tk_stan_settings *settings, size_t iterations)
{
    return settings->thin > 1 ? (iterations + settings->thin - 1) / settings->thin : iterations;
}

size_t tk_stan_leading_rows(const tk_stan_settings *settings)
{
    if (strcmp(settings->method, "variational") == 0)
        return 1;
    return settings->saves_warmup && !settings->fixed_parameters
               ? thinned(settings, settings->warmup)
               : 0;
}

bool tk_stan_is_approximate(const tk_stan_settings *settings)
{
    return strcmp(settings->method, "variational") == 0 ||
           strcmp(settings->method, "pathfinder") == 0 || strcmp(settings->method, "laplace") == 0;
}

bool tk_stan_is_optimum(const tk_stan_settings *settings)
{
    return strcmp(settings->method, "optimize") == 0;
}

bool tk_stan_is_generated(const tk_stan_settings *settings)
{
    return strcmp(settings->method, "generate_quantities") == 0;
}

size_t tk_stan_planned_draws(const tk_stan_settings *settings)
{
    if (settings->samples > 0 || settings->warmup == 0 || settings->iterations < settings->warmup)
        return thinned(settings, settings->samples);
    return thinned(settings, settings->iterations - settings->warmup);
}
