/* What to write in place of a name from Stan, PyMC, R or BUGS, where the nearest spelling would
 * mislead. */
#include "model/language/compile/compiler.h"

/* Names in lower case, without underscores, each followed by a space. A * stands for any rest. */
typedef struct advice {
    const char *names, *words;
} advice;

static const char CENSORING[] =
    "censoring follows the distribution, as in `t ~ exponential(rate), right_censored = !event`";

static const advice FOR_DISTRIBUTIONS[] = {
    {"n norm gaussian ", "write normal(mu, sigma)"},
    {"dnorm ", "write normal(mu, sigma), where sigma is the standard deviation, not the precision"},
    {"t dt student ", "write student_t(nu, mu, sigma)"},
    {"dunif ", "write uniform(low, high)"},
    {"dexp ", "write exponential(rate)"},
    {"dpois ", "write poisson(mean)"},
    {"dbern ", "write bernoulli(p)"},
    {"dbin dbinom ", "write binomial(N, p)"},
    {"laplace ", "write double_exponential(mu, sigma)"},
    {"negativebinomial dnegbin dnbinom ", "write neg_binomial_2(mean, phi)"},
    {"negbinomial ",
     "write neg_binomial_2(mean, phi); Stan's neg_binomial(a, b) is neg_binomial_2(a / b, a)"},
    {"zeroinflated* ", "write zero_inflated(p, poisson(mean)), with any counts last"},
    {"hurdle* ", "write hurdle(p, poisson(mean)), with any distribution last"},
    {"truncated* ", "put the bounds after the distribution, as in normal(0, 1) T[0, 5]"},
    {"censored ", CENSORING},
    {"normalmixture ", "write mixture(w, normal(mu, sigma))"},
    {"orderedprobit cumulative ", "ordered categories take ordered_logistic(eta, cutpoints)"},
    {"mvnormal dmnorm ", "write multi_normal(mu, Sigma), where Sigma is the covariance"},
    {"wishart invwishart ",
     "build a covariance as quad_form_diag(Omega, tau), with lkj_corr for Omega"},
    {"bernoullilogitglm ", "write bernoulli_logit(a + X * b)"},
    {"normalidglm ", "write normal(a + X * b, sigma)"},
    {"poissonlogglm ", "write poisson_log(a + X * b)"},
    {"ordered ", "it wraps the whole prior, as in ordered(normal(0, 1) T[0, ])"},
    {0}};

static const advice FOR_FUNCTIONS[] = {
    {"ifelse where switch ", "write a choice as `condition ? a : b`"},
    {"c cbind ", "write a vector, or a list of columns, as [a, b]"},
    {"plogis expit ilogit ", "write inv_logit"},
    {"qlogis ", "write logit"},
    {"pnorm ", "write Phi"},
    {"ln ", "write log"},
    {"median quantile ", "of a column there are mean, sd, variance, min and max"},
    {"i offset ", "write the term as it stands"},
    {"factor ", "declare `param a[group]`, and write a[group]"},
    {"surv cens ", CENSORING},
    {0}};

static bool is_spelling_of(const char *typed, const char *plain)
{
    for (; *plain != ' ' && *plain != '\0' && *plain != '*'; plain++) {
        typed += strspn(typed, "_");
        if (*plain != '_' && tolower((unsigned char)*typed++) != *plain)
            return false;
    }
    return *plain == '*' || *typed == '\0';
}

static const char *find_advice(const advice *table, const char *typed)
{
    for (; table->names; table++)
        for (const char *name = table->names; *name; name = strchr(name, ' ') + 1)
            if (is_spelling_of(typed, name))
                return table->words;
    return NULL;
}

/* Without a module, as in np.exp or pm.Normal. */
static const char *bare_name(const tk_expr *call)
{
    const char *dot = strrchr(call->text, '.');
    return dot ? dot + 1 : call->text;
}

void tk_refuse_distribution(tk_compiler *c, const tk_expr *call)
{
    tk_suggest suggest = {.typed = bare_name(call)};
    const char *words = find_advice(FOR_DISTRIBUTIONS, suggest.typed);
    for (const tk_distribution *d = tk_distributions; d->name; d++)
        tk_suggest_offer(&suggest, d->name);
    tk_refuse(c, call->at, "there is no distribution '%s'%s%s", call->text, words ? "; " : "",
              words ? words : tk_suggest_hint(&suggest));
}

static const char *advice_on_distribution(const char *typed)
{
    for (const tk_distribution *d = tk_distributions; d->name; d++) {
        const size_t length = strlen(d->name);
        const char *suffix = strncmp(typed, d->name, length) == 0 ? typed + length : "";
        if (is_spelling_of(typed, d->name))
            return "a distribution stands only to the right of ~, as in `param a ~ normal(0, 1)`";
        if (strcmp(suffix, "_rng") == 0)
            return "`tokui fit --predict` draws new responses";
        if (strcmp(suffix, "_lccdf") == 0 || strcmp(suffix, "_lcdf") == 0)
            return CENSORING;
    }
    return NULL;
}

void tk_refuse_function(tk_compiler *c, const tk_expr *call)
{
    tk_suggest suggest = {.typed = bare_name(call)};
    const char *words = tk_find_symbol(c, &(tk_expr){.kind = TK_EXPR_NAME, .text = call->text})
                            ? "a product needs *, and an index goes in square brackets"
                            : find_advice(FOR_FUNCTIONS, suggest.typed);
    words = words ? words : advice_on_distribution(suggest.typed);
    for (size_t i = 0; tk_function_name(i); i++)
        tk_suggest_offer(&suggest, tk_function_name(i));
    tk_refuse(c, call->at, "there is no function '%s'%s%s", call->text, words ? "; " : "",
              words ? words : tk_suggest_hint(&suggest));
}

/* From where the name stands; NULL if that tells nothing. */
static const char *advice_on_place(const tk_compiler *c, const tk_expr *name)
{
    const char *text = c->text->source.text;
    size_t before = name->at;
    while (before > 0 && text[before - 1] == ' ')
        before--;
    if (c->statement->kind == TK_STATEMENT_PARAM && name->at < c->statement->left->end)
        return "; a size is a number, a const, or a column, for one element a level";
    if (before > 1 && text[before - 1] == '=' && strchr("=!", text[before - 2]))
        return "; a level goes in quotes, as in group == \"a\"";
    if (before > 0 && text[before - 1] == '[' && strlen(name->text) == 1 &&
        strchr("ijn", *name->text))
        return "; a line holds for every row, so write y for y[i] and a[group] for a[group[i]]";
    return NULL;
}

void tk_refuse_name(tk_compiler *c, const tk_expr *name)
{
    const tk_statement *statement = c->statement;
    tk_suggest suggest = {.typed = name->text};
    for (size_t i = 0; i < c->table->width; i++)
        if (c->table->columns[i].name[0])
            tk_suggest_offer(&suggest, c->table->columns[i].name);
    for (size_t i = 0; i < c->symbol_count; i++)
        if (c->symbols[i].statement != statement)
            tk_suggest_offer(&suggest, c->symbols[i].statement->name);
    const bool is_typo = suggest.nearest && suggest.distance < strlen(name->text) / 2;
    const char *words = is_typo ? NULL : advice_on_place(c, name);
    if (!c->table->name)
        tk_refuse(c, name->at, "expected a number, not the name '%s'", name->text);
    else if (statement->name && strcmp(statement->name, name->text) == 0)
        tk_refuse(c, name->at, "'%s' is defined in terms of itself", name->text);
    else if (statement->kind == TK_STATEMENT_RESPONSE && name->at == statement->left->at)
        tk_refuse(c, name->at, "%s has no column '%s' (a parameter's line starts with `param`)%s",
                  c->table->name, name->text, tk_suggest_hint(&suggest));
    else
        tk_refuse(c, name->at, "'%s' is not declared, and %s has no such column%s", name->text,
                  c->table->name, words ? words : tk_suggest_hint(&suggest));
}
