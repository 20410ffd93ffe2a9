#include "model/families/regression/distributions.h"

#include <strings.h>

#include "base/suggest.h"

#define OR(link) (1u << TK_##link)
#define OF_CHANCES TK_LOGIT, OR(PROBIT) | OR(CLOGLOG)

/* Each prior of a shape is wide on the log scale, about the values that are usual. */
/* clang-format off */
static const tk_response_family FAMILIES[] = {
    {"normal gaussian ", TK_ANY_NUMBER, TK_IDENTITY, OR(LOG), {"normal(_, _)", "md", 0},
     .dispersion = "sigma", .is_log_concave = true},
    {"student student_t ", TK_ANY_NUMBER, TK_IDENTITY, OR(LOG), {"student_t(_, _, _)", "nmd", 0},
     .dispersion = "sigma"},
    {"lognormal ", TK_ABOVE_ZERO, TK_IDENTITY, 0, {"lognormal(_, _)", "md", 0},
     .dispersion = "sigma", .is_of_logs = true, .is_log_concave = true},
    {"gamma ", TK_ABOVE_ZERO, TK_LOG, OR(INVERSE) | OR(IDENTITY), {"gamma(_, _ / _)", "ddm", 0},
     .dispersion = "shape", .dispersion_prior = "lognormal(1, 3)"},
    {"weibull ", TK_ABOVE_ZERO, TK_LOG, 0, {"weibull(_, _)", "dm", 0},
     .dispersion = "shape", .dispersion_prior = "lognormal(0.5, 1.5)"},
    {"loglogistic ", TK_ABOVE_ZERO, TK_LOG, 0, {"loglogistic(_, _)", "md", 0},
     .dispersion = "shape", .dispersion_prior = "lognormal(1, 1.5)"},
    {"exponential ", TK_ABOVE_ZERO, TK_LOG, 0, {"exponential(1 / _)", "m", 0},
     {"exponential(exp(-_))", "e", TK_LOG}, .is_log_concave = true},
    {"beta ", TK_UNIT_INTERVAL, OF_CHANCES, {"beta(inv_logit(_) * _, inv_logit(-_) * _)", "eded", 0},
     .dispersion = "phi", .dispersion_prior = "lognormal(2, 2.5)"},
    {"bernoulli logistic ", TK_YES_OR_NO, OF_CHANCES, {"bernoulli_logit(_)", "e", 0},
     {"bernoulli_probit(_)", "e", TK_PROBIT}, .is_log_concave = true},
    {"binomial ", TK_SUCCESSES, OF_CHANCES, {"binomial_logit(_, _)", "te", 0}, .is_log_concave = true},
    {"poisson ", TK_COUNT, TK_LOG, OR(IDENTITY), {"poisson(_)", "m", 0}, {"poisson_log(_)", "e", TK_LOG},
     .is_log_concave = true},
    {"negative_binomial negbinomial negbin nbinom2 ", TK_COUNT, TK_LOG, OR(IDENTITY),
     {"neg_binomial_2(_, _)", "md", 0}, {"neg_binomial_2_log(_, _)", "ed", TK_LOG},
     .dispersion = "shape", .dispersion_prior = "lognormal(1, 2)"},
    {"ordinal cumulative ", TK_RANKS, TK_LOGIT,
     .distribution = {"ordered_logistic(_, _)", "ed", 0}},
    {"categorical multinomial ", TK_CATEGORIES, TK_LOGIT,
     .distribution = {"categorical_logit(_)", "e", 0}, .is_log_concave = true}};
/* clang-format on */

enum { FAMILY_COUNT = sizeof FAMILIES / sizeof *FAMILIES };

static const char *const LINKS[] = {"identity", "log",     "inverse", "logit",
                                    "probit",   "cloglog", NULL};

const char *tk_inverse_link(tk_link link)
{
    return link == TK_LOG ? "exp(_)" : link == TK_INVERSE ? "1 / _" : "_";
}

const char *tk_link_as_logit(tk_link link)
{
    /* Past odds of exp(1e4), a binomial's terms would cancel to rounding error. */
    return link == TK_PROBIT ? "log_Phi(_) - log_Phi(-_)" : "min(exp(_), 1e4) + log1m_exp(-exp(_))";
}

static tokui_status find_family(const char *name, const tk_response_family **found,
                                tokui_error *err)
{
    char own[FAMILY_COUNT][TK_SUGGEST_MAX_LENGTH];
    tk_suggest suggest = {.typed = name};
    const size_t length = strlen(name);
    for (size_t f = 0; f < FAMILY_COUNT; f++) {
        *found = &FAMILIES[f];
        for (const char *known = (*found)->names; *known; known = strchr(known, ' ') + 1)
            if (!strchr(name, ' ') && strncasecmp(known, name, length) == 0 && known[length] == ' ')
                return TOKUI_OK;
        snprintf(own[f], sizeof own[f], "%.*s", (int)strcspn((*found)->names, " "),
                 (*found)->names);
        tk_suggest_offer(&suggest, own[f]);
    }
    return tk_fail(err, TOKUI_EINVAL, "family cannot be '%s'%s", name,
                   strchr(name, '(') ? "; write it as family=binomial, link=probit"
                   : strncasecmp(name, "quasi", 5) == 0
                       ? ", which has no likelihood; for overdispersion take negative_binomial, or "
                         "a group effect for each row"
                       : tk_suggest_hint(&suggest));
}

static bool take_prefix(const char **name, const char *prefix)
{
    const bool has_it = strncasecmp(*name, prefix, strlen(prefix)) == 0;
    *name += has_it ? strlen(prefix) : 0;
    return has_it;
}

tokui_status tk_response_form_of(const char *name, const tk_spec *spec,
                                 tk_response_form *likelihood, tokui_error *err)
{
    likelihood->zeros = take_prefix(&name, "zero_inflated_") ? TK_ZERO_INFLATED
                        : take_prefix(&name, "hurdle_")      ? TK_HURDLE
                                                             : TK_NO_EXTRA_ZEROS;
    TK_TRY(find_family(name, &likelihood->family, err));
    const tk_response_family *family = likelihood->family;
    const bool is_count = family->support == TK_COUNT || family->support == TK_SUCCESSES;
    const bool has_no_zeros = family->dispersion && family->support != TK_ANY_NUMBER;
    if (likelihood->zeros != TK_NO_EXTRA_ZEROS && !is_count && !has_no_zeros)
        return tk_fail(
            err, TOKUI_EINVAL,
            "%s has no zero-inflated or hurdle form; those are for counts, and for gamma, "
            "lognormal, weibull, loglogistic and beta",
            name);
    size_t link = family->link;
    TK_TRY(tk_spec_choice(spec, "link", LINKS, &link, err));
    if (link != family->link && !(family->other_links & 1u << link))
        return tk_fail(err, TOKUI_EINVAL, "%s does not take the link %s; its own is %s", name,
                       LINKS[link], LINKS[family->link]);
    likelihood->link = (tk_link)link;
    return TOKUI_OK;
}
