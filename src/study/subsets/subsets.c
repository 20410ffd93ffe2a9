#include "study/subsets/subsets.h"

#include "study/subsets/closed_scorer.h"
#include "study/subsets/sampled_scorer.h"
#include "study/subsets/search.h"

/* Subsets that are all visited: in about as many seconds. */
enum { MAX_CLOSED = 1 << 22, MAX_SAMPLED = 1 << 10 };

/* The search's shares of the progress, and of any time limit. */
static const double CLOSED_SHARE = 0.5, SAMPLED_SHARE = 0.8, TIME_SHARE = 0.7;

/* Stops just past `most`. */
static size_t count_subsets(const tk_subset_space *space, size_t most)
{
    tk_subset set = {0};
    size_t count = 1;
    while (count <= most && tk_subset_next(space, &set))
        count++;
    return count;
}

static void summarise(const tk_subset_search *search, tk_subsets *found)
{
    const tk_subset_scorer *scorer = search->scorer;
    const size_t terms = found->term_count = scorer->space->count,
                 width = found->coefficient_count = scorer->width;
    double worst = 0;
    found->model = tk_arena_strdup(&found->arena, scorer->space->whole->spec->name);
    found->count = search->count;
    found->listed = search->listed;
    found->terms = TK_NEW(&found->arena, tk_inclusion, terms);
    found->coefficients = TK_NEW(&found->arena, tk_averaged, width);
    for (size_t t = 0; t < terms && !found->arena.failed; t++) {
        found->terms[t] = (tk_inclusion){tk_arena_strdup(&found->arena, scorer->space->labels[t]),
                                         search->averages[t]};
        found->terms[t].probability.value = fmin(search->averages[t].value, 1);
        worst = fmax(worst, search->averages[t].mcse);
    }
    for (size_t c = 0; c < width && !found->arena.failed; c++) {
        const tk_estimate mean = search->averages[terms + c],
                          square = search->averages[terms + width + c];
        const double sd = sqrt(fmax(square.value - mean.value * mean.value, 0));
        found->coefficients[c] = (tk_averaged){tk_arena_strdup(&found->arena, scorer->names[c]),
                                               {search->centres[c] + mean.value, mean.mcse, NAN},
                                               {sd, sd > 0 ? square.mcse / (2 * sd) : 0, NAN}};
    }
    if (search->target > 0 && worst > 2 * search->target)
        TK_WARN(found, "search_not_settled",
                "the chains over the subsets disagree, so an inclusion probability has the error "
                "%.2g, and "
                "better subsets may have been missed. Raise --budget, or search fewer terms.",
                worst);
    if (2 * width > scorer->space->frame->n)
        TK_WARN(
            found, "many_terms",
            "with %zu coefficients for %zu rows, some subsets fit by chance, and equal prior odds "
            "do not "
            "hold them back. Read the inclusion probabilities as too high, or search fewer terms.",
            width, scorer->space->frame->n);
}

static tokui_status list_candidates(tk_study *study, const tk_subset_search *search,
                                    tokui_error *err)
{
    tk_candidate *items = TK_NEW(&study->arena, tk_candidate, search->best.count);
    if (!items || study->subsets->arena.failed)
        return tk_no_memory(err);
    for (size_t k = 0; k < search->best.count; k++)
        TK_TRY(tk_subset_candidate(search->scorer->space, &search->best.sets[k], &study->arena,
                                   &items[k], err));
    study->candidates.items = items;
    study->candidates.count = search->best.count;
    study->pilot_variance = search->scorer->pilot_variance;
    return TOKUI_OK;
}

static tokui_status run(tk_study *study, const tk_subset_space *space, const tk_model *whole,
                        tk_arena *scratch, tokui_error *err)
{
    const tk_conjugate *closed = tk_conjugate_of(whole);
    const size_t most = closed ? MAX_CLOSED : MAX_SAMPLED, count = count_subsets(space, most);
    tk_pool part;
    tk_pool_part(study->pool, tk_pool_claim(study->pool, closed ? CLOSED_SHARE : SAMPLED_SHARE),
                 &part);
    tk_pool_allow_time(&part, TIME_SHARE);
    tk_subset_search search = {closed
                                   ? tk_closed_scorer_new(space, closed, scratch)
                                   : tk_sampled_scorer_new(space, whole, &study->settings, scratch),
                               &study->settings, &part, .arena = scratch};
    if (!search.scorer || !(study->subsets = tk_arena_owner(sizeof *study->subsets)))
        return tk_no_memory(err);
    study->subsets->is_exhaustive = count <= most;
    const tokui_status status =
        count <= most ? tk_enumerate_subsets(&search, count, err) : tk_sample_subsets(&search, err);
    tk_pool_finish(&part);
    if (status == TOKUI_ECANCELLED && !atomic_load(&study->pool->progress->is_interrupted))
        return tk_fail(
            err, status,
            "the time limit was reached within the search; raise it, or search fewer terms");
    TK_TRY(status);
    summarise(&search, study->subsets);
    return list_candidates(study, &search, err);
}

tokui_status tk_search_subsets(tk_study *study, tokui_error *err)
{
    tk_subset_space space;
    tk_model *whole = NULL;
    tk_arena scratch = {0};
    if (!(study->settings.wanted & TK_WANT_EVIDENCE))
        return tk_fail(err, TOKUI_EINVAL, "subsets needs evidence among the criteria");
    TK_TRY(tk_subset_space_of(&study->candidates, &study->arena, &space, err));
    tokui_status status = tk_candidate_build(&study->candidates, 0, &whole, err);
    if (status == TOKUI_OK)
        status = run(study, &space, whole, &scratch, err);
    tk_arena_free(&scratch);
    tk_model_free(whole);
    return status;
}
