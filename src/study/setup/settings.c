#include "study/setup/settings.h"

#include <math.h>
#include <stdio.h>

#include "base/options.h"
#include "base/special.h"
#include "base/suggest.h"
#include "sample/moves/move.h"

enum { MIN_ITERATIONS = 20 };

tokui_status tk_choose_word(const char *option, const char *given, const char *const *words,
                            size_t *chosen, tokui_error *err)
{
    tk_suggest suggest = {.typed = given ? given : words[0]};
    for (*chosen = 0; words[*chosen]; ++*chosen) {
        if (strcmp(words[*chosen], suggest.typed) == 0)
            return TOKUI_OK;
        tk_suggest_offer(&suggest, words[*chosen]);
    }
    return tk_fail(err, TOKUI_EINVAL, "there is no %s '%s'%s", option, suggest.typed,
                   tk_suggest_hint(&suggest));
}

tokui_status tk_check_count(const char *option, size_t value, size_t least, size_t most,
                            tokui_error *err)
{
    if (value != 0 && (value < least || value > most))
        return tk_fail(err, TOKUI_EINVAL, "%s is %zu; it must be from %zu to %zu", option, value,
                       least, most);
    return TOKUI_OK;
}

static tokui_status check_langevin(const tk_settings *settings, tokui_error *err)
{
    const tokui_options *own = &settings->options;
    if (!(own->step >= 0 && own->localization >= 0 && isfinite(own->step + own->localization)))
        return tk_fail(err, TOKUI_EINVAL, "step and localization must be above 0");
    if (settings->sampler != TK_SGLD && (own->step > 0 || own->batch > 0))
        return tk_fail(err, TOKUI_EINVAL, "step and batch belong to the sampler sgld");
    if (own->localization > 0 && !own->local)
        return tk_fail(err, TOKUI_EINVAL, "localization belongs to local");
    if (own->at && !own->local)
        return tk_fail(err, TOKUI_EINVAL, "--at belongs to --local");
    if (own->local && (own->temper || own->test || own->predict || own->refit || own->kfold ||
                       own->group || own->replicates))
        return tk_fail(
            err, TOKUI_EINVAL,
            "a local run is no posterior, so it takes no ladder and makes no predictions");
    return TOKUI_OK;
}

static tokui_status read_criteria(const char *list, unsigned *wanted, tokui_error *err)
{
    static const char *const WORDS[] = {"prediction", "evidence", "theory", NULL};
    static const unsigned FLAGS[] = {TK_WANT_PREDICTION, TK_WANT_EVIDENCE, TK_WANT_THEORY};
    *wanted = list ? 0 : TK_WANT_PREDICTION | TK_WANT_EVIDENCE | TK_WANT_THEORY;
    while (list && *(list += strspn(list, ", "))) {
        char word[64];
        const size_t length = strcspn(list, ", ");
        size_t chosen = 0;
        snprintf(word, sizeof word, "%.*s", (int)tk_min_size(length, sizeof word - 1), list);
        if (tk_choose_word("criterion", word, WORDS, &chosen, NULL) != TOKUI_OK)
            break;
        *wanted |= FLAGS[chosen];
        list += length;
    }
    if (*wanted == 0 || (list && *list))
        return tk_fail(err, TOKUI_EINVAL,
                       "criteria takes prediction, evidence and theory, between commas, not '%.*s'",
                       (int)tk_min_size(strcspn(list, ", "), 64), list);
    return TOKUI_OK;
}

static tokui_status read_route(tk_settings *settings, tokui_error *err)
{
    static const unsigned ROUTES[] = {TK_ANY_ROUTE, TK_ROUTE_REFERENCE, TK_ROUTE_LADDER};
    const tokui_options *own = &settings->options;
    size_t route = 0;
    TK_TRY(tk_choose_word("route", own->route,
                          (const char *[]){"auto", "reference", "ladder", NULL}, &route, err));
    settings->routes = route == 0 && !settings->automatic ? TK_ROUTE_LADDER : ROUTES[route];
    if (settings->routes == TK_ROUTE_REFERENCE &&
        (settings->sampler != TK_NUTS || own->beta != 1 || own->local))
        return tk_fail(err, TOKUI_EINVAL,
                       "the route reference takes the sampler nuts or auto, and no beta or local");
    TK_TRY(read_criteria(own->criteria, &settings->wanted, err));
    if (!(settings->wanted & TK_WANT_PREDICTION) &&
        (own->refit || own->kfold || own->group || own->test))
        return tk_fail(err, TOKUI_EINVAL,
                       "test, refit, kfold and group need prediction among the criteria");
    if (!(own->time_limit >= 0))
        return tk_fail(err, TOKUI_EINVAL, "--time-limit is %g; it must be above 0",
                       own->time_limit);
    return TOKUI_OK;
}

static tokui_status check_validation(const tk_settings *settings, tokui_error *err)
{
    enum { MIN_SUBSAMPLE = 100 };
    const tokui_options *own = &settings->options;
    const bool validates = own->future || own->subsample || settings->check == TK_FULL_CHECK;
    TK_TRY(tk_check_count("--subsample", own->subsample, MIN_SUBSAMPLE, TK_MAX_ROWS, err));
    if (validates && (own->beta != 1 || own->local || !(settings->wanted & TK_WANT_PREDICTION)))
        return tk_fail(err, TOKUI_EINVAL,
                       "--future, --subsample and --check full need the posterior itself, and "
                       "prediction among the criteria");
    if (own->future && (own->kfold || own->group))
        return tk_fail(err, TOKUI_EINVAL,
                       "--future predicts rows in their order, and --kfold and --group out of it; "
                       "choose one");
    if (own->refit && (own->subsample || !settings->repairs))
        return tk_fail(err, TOKUI_EINVAL, "--refit does not go with --subsample or --repair none");
    if (own->prior_only && (validates || own->temper || own->local || own->beta != 1 || own->test ||
                            own->refit || own->kfold || own->group || own->latent))
        return tk_fail(err, TOKUI_EINVAL,
                       "--prior-only fits nothing, so it gives no criteria, checks or classes");
    return TOKUI_OK;
}

static tokui_status read_uses(tk_settings *settings, tokui_error *err)
{
    static const double USUAL_LEVEL = 0.9;
    tokui_options *own = &settings->options;
    size_t check = 0, repair = 0, average = 0;
    TK_TRY(tk_choose_word("check", own->check, (const char *[]){"quick", "full", "none", NULL},
                          &check, err));
    TK_TRY(tk_choose_word("repair", own->repair, (const char *[]){"auto", "none", NULL}, &repair,
                          err));
    TK_TRY(tk_choose_word("average", own->average,
                          (const char *[]){"stacking", "probability", NULL}, &average, err));
    settings->check = (tk_check_depth)check;
    settings->repairs = repair == 0;
    settings->averages_by_probability = average == 1;
    if (!(own->level >= 0 && own->level < 1))
        return tk_fail(err, TOKUI_EINVAL,
                       "--level is %g; it must lie between 0 and 1, as 0.95 does", own->level);
    own->level = own->level > 0 ? own->level : USUAL_LEVEL;
    return check_validation(settings, err);
}

tokui_status tk_settings_read(const tokui_options *options, tk_settings *settings, tokui_error *err)
{
    tokui_options *own = &settings->options;
    size_t sampler = 0, metric = 0;
    TK_TRY(tk_options_copy(own, sizeof *own, options, err));
    own->seed = options ? own->seed : 1;
    TK_TRY(tk_choose_word("sampler", own->sampler,
                          (const char *[]){"auto", "nuts", "langevin", "gibbs", "sgld", NULL},
                          &sampler, err));
    TK_TRY(tk_choose_word("metric", own->metric,
                          (const char *[]){"auto", "diagonal", "dense", NULL}, &metric, err));
    if (sampler == 0 && (own->step > 0 || own->batch > 0))
        sampler = 1 + TK_SGLD;
    settings->automatic = sampler == 0;
    settings->sampler = sampler == 0 ? TK_NUTS : (tk_sampler)(sampler - 1);
    settings->metric = (tk_metric_form)metric;
    TK_TRY(tk_check_count("chains", own->chains, 1, TK_MAX_CHAINS, err));
    TK_TRY(tk_check_count("warmup", own->warmup, MIN_ITERATIONS, TK_MAX_ITERATIONS, err));
    TK_TRY(tk_check_count("iterations", own->iterations, MIN_ITERATIONS, TK_MAX_ITERATIONS, err));
    TK_TRY(tk_check_count("budget", own->budget, MIN_ITERATIONS, TK_MAX_ITERATIONS, err));
    TK_TRY(tk_check_count("--max-depth", own->max_depth, 1, TK_MAX_TREE_DEPTH, err));
    TK_TRY(tk_check_count("kfold", own->kfold, 2, TK_MAX_REFITS, err));
    if (!(own->beta >= 0 && isfinite(own->beta)))
        return tk_fail(err, TOKUI_EINVAL, "beta is %g; it must be above 0", own->beta);
    settings->has_beta = own->beta > 0;
    own->beta = own->beta > 0 ? own->beta : 1;
    if (own->beta != 1 && (own->refit || own->kfold || own->group))
        return tk_fail(err, TOKUI_EINVAL, "cross-validation needs the posterior at beta = 1");
    if (!(own->precision >= 0 && isfinite(own->precision)))
        return tk_fail(err, TOKUI_EINVAL, "precision is %g; it must be above 0", own->precision);
    if (!(own->acceptance >= 0 && own->acceptance < 1))
        return tk_fail(err, TOKUI_EINVAL, "acceptance is %g; it must lie between 0 and 1",
                       own->acceptance);
    TK_TRY(read_route(settings, err));
    TK_TRY(read_uses(settings, err));
    return check_langevin(settings, err);
}

tokui_status tk_settings_start(const tokui_options *options, tk_settings *settings, tk_pool **pool,
                               tokui_error *err)
{
    const tokui_options *own = &settings->options;
    TK_TRY(tk_settings_read(options, settings, err));
    TK_TRY(tk_pool_new(own->threads, own->progress, own->user, pool, err));
    (*pool)->progress->monitor = own->monitor;
    (*pool)->progress->time_limit = own->time_limit;
    return TOKUI_OK;
}
