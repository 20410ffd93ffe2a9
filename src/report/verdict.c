#include "report/verdict.h"

#include <math.h>
#include <string.h>

#include "report/criticism.h"
#include "result/doubtful.h"

/* Below this, the standard error of a difference in elpd is itself unreliable (Sivula et al. 2020);
 * and a Bayes factor below 3 is "not worth more than a bare mention" (Kass and Raftery 1995). */
static const double SMALL_ELPD_DIFFERENCE = 4, SMALL_BAYES_FACTOR = 3;

/* Larger Bayes factors are given as powers of ten. */
static const double MAX_PLAIN_LOG_FACTOR = 13;

static const tk_model_result *winner(const tokui_result *result, tk_ranking_kind by)
{
    return by == TK_BY_PREDICTION ? result->best_prediction : result->best_evidence;
}

/* How far the model is behind the best, in nats; NaN if it is not ranked. */
static double deficit(const tokui_result *result, const tk_model_result *model, tk_ranking_kind by)
{
    if (!winner(result, by))
        return NAN;
    return by == TK_BY_PREDICTION ? -tk_result_value(model, TK_ELPD_DIFF)
                                  : tk_result_value(model, TK_FREE_ENERGY) -
                                        tk_result_value(result->best_evidence, TK_FREE_ENERGY);
}

bool tk_is_tied(const tokui_result *result, const tk_model_result *model, tk_ranking_kind by)
{
    const double behind = deficit(result, model, by);
    if (!winner(result, by) || isnan(behind) || model == winner(result, by))
        return false;
    if (by == TK_BY_PREDICTION)
        return behind < SMALL_ELPD_DIFFERENCE ||
               !(behind > 2 * model->entries[TK_ELPD_DIFF].estimate.se);
    const double error = hypot(model->entries[TK_FREE_ENERGY].estimate.mcse,
                               result->best_evidence->entries[TK_FREE_ENERGY].estimate.mcse);
    return behind < log(SMALL_BAYES_FACTOR) + 2 * (isnan(error) ? 0 : error);
}

static const char *label_of(const tokui_result *result, const tk_labels *labels,
                            const tk_model_result *model)
{
    return labels->of[model - result->models];
}

static size_t count_tied(const tokui_result *result, tk_ranking_kind by)
{
    size_t count = 0;
    for (size_t m = 0; m < result->model_count; m++)
        count += tk_is_tied(result, &result->models[m], by);
    return count;
}

/* "a, b and c": those tied with the best, and the best too if `with_best`. Past a few, and beyond a
 * view, they are counted. */
static void list_tied(const tokui_result *result, const tk_labels *labels, tk_ranking_kind by,
                      bool with_best, tk_text *text)
{
    enum { MAX_LISTED = 6, MAX_BYTES = 80 };
    const size_t count = count_tied(result->whole ? result->whole : result, by) + with_best;
    size_t listed = 0;
    for (size_t m = 0, start = text->length; m < result->model_count; m++) {
        const tk_model_result *model = &result->models[m];
        if (!tk_is_tied(result, model, by) && !(with_best && model == winner(result, by)))
            continue;
        if (listed + 1 < count && listed >= 2 &&
            (listed == MAX_LISTED || text->length - start > MAX_BYTES))
            break;
        listed++;
        tk_text_printf(text, "%s%s",
                       listed == 1       ? ""
                       : listed == count ? " and "
                                         : ", ",
                       labels->of[m]);
    }
    if (listed < count)
        tk_text_printf(text, "%s%zu other%s", listed > 0 ? " and " : "", count - listed,
                       count - listed > 1 ? "s" : "");
}

/* Returns how many are tied with the best, and sets the nearest that is not. */
static size_t find_runner_up(const tokui_result *result, tk_ranking_kind by,
                             const tk_model_result **next)
{
    *next = NULL;
    for (size_t m = 0; m < result->model_count; m++) {
        const tk_model_result *model = &result->models[m];
        const double behind = deficit(result, model, by);
        if (!tk_is_tied(result, model, by) && model != winner(result, by) && !isnan(behind) &&
            (!*next || behind < deficit(result, *next, by)))
            *next = model;
    }
    /* A view by evidence may lack the nearest by prediction. */
    *next = result->whole && result->best_evidence && by == TK_BY_PREDICTION ? NULL : *next;
    return count_tied(result->whole ? result->whole : result, by);
}

static void say_prediction(const tokui_result *result, const tk_labels *labels, tk_text *text)
{
    const tk_model_result *next = NULL;
    const size_t tied = find_runner_up(result, TK_BY_PREDICTION, &next);
    tk_text_printf(text, "%s predicts best", label_of(result, labels, result->best_prediction));
    if (tied > 0) {
        tk_text_printf(text, ", but cannot be told apart from ");
        list_tied(result, labels, TK_BY_PREDICTION, false, text);
    }
    tk_text_printf(text, ".");
    if (next)
        tk_text_printf(text, " %s, %s, is clearly worse: by %.1f in elpd (se %.1f).",
                       tied ? "The best of the rest" : "The runner-up",
                       label_of(result, labels, next), deficit(result, next, TK_BY_PREDICTION),
                       next->entries[TK_ELPD_DIFF].estimate.se);
    tk_text_printf(text, "\n");
}

static void say_bayes_factor(double behind, tk_text *text)
{
    tk_text_printf(text, "by a Bayes factor of %s%.0f.", behind > MAX_PLAIN_LOG_FACTOR ? "10^" : "",
                   behind > MAX_PLAIN_LOG_FACTOR ? behind / log(10) : exp(behind));
}

static void say_evidence(const tokui_result *result, const tk_labels *labels, tk_text *text)
{
    const tk_model_result *next = NULL;
    const size_t tied = find_runner_up(result, TK_BY_EVIDENCE, &next);
    const double probability = tk_result_value(result->best_evidence, TK_PROBABILITY);
    tk_text_printf(text,
                   isnan(probability) ? "%s has the most evidence"
                                      : "%s has the most evidence (probability %.2f)",
                   label_of(result, labels, result->best_evidence), probability);
    if (tied > 0) {
        tk_text_printf(text, ", but ");
        list_tied(result, labels, TK_BY_EVIDENCE, true, text);
        tk_text_printf(text, " are nearly tied: the data cannot tell them apart");
    }
    tk_text_printf(text, ".");
    if (next) {
        tk_text_printf(text, " %s, %s, is behind ", tied ? "The best of the rest" : "The runner-up",
                       label_of(result, labels, next));
        say_bayes_factor(deficit(result, next, TK_BY_EVIDENCE), text);
    }
    tk_text_printf(text, "\n");
}

/* Where one model wins both rankings clearly, and one is next in both, names are said once. */
static bool say_both(const tokui_result *result, const tk_labels *labels, tk_text *text)
{
    const tk_model_result *next = NULL, *by_evidence = NULL, *best = result->best_prediction;
    if (!best || best != result->best_evidence || isnan(tk_result_value(best, TK_PROBABILITY)) ||
        find_runner_up(result, TK_BY_PREDICTION, &next) +
                find_runner_up(result, TK_BY_EVIDENCE, &by_evidence) >
            0 ||
        !next || next != by_evidence)
        return false;
    tk_text_printf(text,
                   "%s predicts best and has the most evidence (probability %.2f). The runner-up, "
                   "%s, is clearly worse: by %.1f in elpd (se %.1f), and ",
                   label_of(result, labels, best), tk_result_value(best, TK_PROBABILITY),
                   label_of(result, labels, next), deficit(result, next, TK_BY_PREDICTION),
                   next->entries[TK_ELPD_DIFF].estimate.se);
    say_bayes_factor(deficit(result, next, TK_BY_EVIDENCE), text);
    tk_text_printf(text, "\n");
    return true;
}

tk_estimate tk_energy_under(const tk_model_result *model, tk_quantity energy)
{
    const tk_quantity source = model->entries[energy].applies ? energy : TK_FREE_ENERGY;
    return (tk_estimate){tk_result_value(model, source), model->entries[source].estimate.mcse, NAN};
}

/* How far the model is behind the best under such priors, and twice the error of that. */
static double deficit_under(const tokui_result *result, const tk_model_result *model,
                            tk_quantity energy, double *margin)
{
    const tk_estimate own = tk_energy_under(model, energy),
                      best = tk_energy_under(result->best_evidence, energy);
    *margin = 2 * hypot(own.mcse, best.mcse);
    return own.value - best.value;
}

/* The verdict changes if another model takes the lead, or one that was clearly behind is tied. */
static void say_sensitivity(const tokui_result *result, const tk_labels *labels, tk_quantity energy,
                            tk_text *text)
{
    const tk_model_result *challenger = NULL;
    double least = INFINITY;
    for (const tk_model_result *model = result->models;
         model < result->models + result->model_count; model++) {
        double margin = 0;
        const double behind = deficit_under(result, model, energy, &margin);
        const double limit =
            tk_is_tied(result, model, TK_BY_EVIDENCE) ? -margin : log(SMALL_BAYES_FACTOR);
        if (model != result->best_evidence && behind < limit && behind < least) {
            least = behind;
            challenger = model;
        }
    }
    if (challenger)
        tk_text_printf(text, "That depends on the prior's width: %s it would %s %s %s.\n",
                       energy == TK_NARROWER_ENERGY ? "halving" : "doubling",
                       least < 0 ? "put" : "bring", label_of(result, labels, challenger),
                       least < 0 ? "ahead" : "into a tie");
}

/* A missed mode can make any model's free energy far too high. But unreliable importance sampling
 * flatters a model, so that alone cannot be why one predicts clearly worse. */
static bool could_change(const tokui_result *result, const tk_model_result *model,
                         tk_ranking_kind by)
{
    if (by == TK_BY_EVIDENCE)
        return tk_is_doubtful(model, TK_FREE_ENERGY);
    return tk_is_doubtful(model, TK_ELPD_DIFF) &&
           (model == result->best_prediction || tk_is_tied(result, model, by) ||
            tk_is_doubtful(model, TK_LPPD));
}

static void say_doubtful(const tokui_result *result, const tk_labels *labels, tk_ranking_kind by,
                         tk_text *text)
{
    size_t listed = 0;
    for (size_t m = 0; m < result->model_count; m++) {
        if (!could_change(result, &result->models[m], by))
            continue;
        if (listed++ == 0)
            tk_text_printf(text, "That could change, as the %s is doubtful for ",
                           by == TK_BY_EVIDENCE ? "free energy" : "elpd");
        tk_text_printf(text, "%s%s", listed > 1 ? ", " : "", labels->of[m]);
    }
    if (listed > 0)
        tk_text_printf(text, ".\n");
}

static size_t count_ranked(const tokui_result *result, tk_ranking_kind by)
{
    size_t count = 0;
    for (size_t m = 0; m < result->model_count; m++)
        count += isnan(deficit(result, &result->models[m], by)) ? 0 : 1;
    return count;
}

static void say_optimum(const tk_optimum *optimum, tk_text *text)
{
    if (isnan(optimum->value.value))
        return;
    tk_text_printf(text, "For %s, the %s is lowest at %s = %.4g", optimum->model,
                   strcmp(optimum->criterion, "cv_loss") == 0 ? "cross-validation loss"
                                                              : "free energy",
                   optimum->option, optimum->value.value);
    if (optimum->value.mcse > 0)
        tk_text_printf(text, " ± %.2g", optimum->value.mcse);
    tk_text_printf(text, ".\n");
}

void tk_verdict(const tokui_result *result, const tk_labels *labels, tk_text *text)
{
    if (result->model_count == 1)
        tk_say_fit(result->models, NULL, text);
    if (result->model_count < 2 || result->command == TK_PREDICT)
        return;
    for (size_t o = 0; o < result->optimum_count; o++)
        say_optimum(&result->optima[o], text);
    if (result->why_unranked)
        tk_text_printf(text, "The models are not ranked: %s.\n", result->why_unranked);
    const bool is_said = say_both(result, labels, text);
    if (count_ranked(result, TK_BY_PREDICTION) > 1) {
        if (!is_said)
            say_prediction(result, labels, text);
        say_doubtful(result, labels, TK_BY_PREDICTION, text);
    }
    if (count_ranked(result, TK_BY_EVIDENCE) > 1) {
        if (!is_said)
            say_evidence(result, labels, text);
        say_sensitivity(result, labels, TK_NARROWER_ENERGY, text);
        say_sensitivity(result, labels, TK_WIDER_ENERGY, text);
        say_doubtful(result, labels, TK_BY_EVIDENCE, text);
    }
    const tk_model_result *best = result->best_prediction, *other = result->best_evidence;
    if (best)
        tk_say_fit(best, label_of(result, labels, best), text);
    if (other && other != best && tk_has_misfit(other))
        tk_say_fit(other, label_of(result, labels, other), text);
    size_t doubtful = 0;
    result = result->whole ? result->whole : result;
    for (size_t m = 0; m < result->model_count; m++)
        doubtful += result->models[m].warnings.count > 0;
    if (doubtful > 0)
        tk_text_printf(text,
                       "%zu of the %zu models %s warnings: read them before you rely on this.\n",
                       doubtful, result->model_count, doubtful == 1 ? "has" : "have");
}
