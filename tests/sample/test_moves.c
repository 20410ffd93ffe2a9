/* A move that starts from exact draws of its target must end in exact draws, however large its
 * step. The starts are independent, so the errors are known. */
#include "sample/moves/move.h"
#include "support/check.h"
#include "support/gammas.h"

enum { DIM = 2, STARTS = 20000, STEPS = 3 };
static const double EVENTS = 5;

static void assert_invariant(const tk_move *move, double beta, double step)
{
    const tk_model *model = move->model;
    const tk_move *inner = tk_innermost(move);
    tk_arena arena = {0};
    tk_random random = tk_random_seed(1);
    tokui_error err;
    const tk_metric metric = tk_metric_new(DIM, TK_METRIC_DIAGONAL, &arena);
    const tk_move_context context = {
        .beta = beta,
        .step = step,
        .metric = &metric,
        .widest = &metric,
        .max_depth = 4,
        .random = &random,
        .move_work = inner->type->work_new ? inner->type->work_new(inner, &arena) : NULL,
        .spare = TK_NEW(&arena, double, tk_padded(DIM))};
    tk_state state = {.w = TK_NEW(&arena, double, tk_padded(DIM))};
    const double shape = SHAPE + beta * EVENTS, rate = 1 + beta * EXPOSURE;
    double mean = 0, square = 0, moved = 0;
    for (int start = 0; start < STARTS; start++) {
        model->type->latent.gibbs(model, NULL, beta, &random, state.w);
        assert_ok(tk_evaluate(model, NULL, state.w, &state.density, &err), err);
        const double from = state.w[0];
        tk_transition transition;
        for (int s = 0; s < STEPS; s++)
            assert_ok(move->type->step(move, &context, &state, &transition, &err), err);
        tk_density there;
        assert_ok(tk_evaluate(model, NULL, state.w, &there, &err), err);
        assert_close(state.density.log_lik, there.log_lik, 1e-12);
        const double z = (exp(state.w[0]) * rate - shape) / sqrt(shape);
        mean += z / STARTS;
        square += z * z / STARTS;
        moved += state.w[0] != from;
    }
    assert_near(mean, 0, 4 / sqrt(STARTS));
    assert_near(square, 1, 4 * sqrt((2 + 6 / shape) / STARTS));
    assert_true(moved > 0.5 * STARTS);
    tk_arena_free(&arena);
}

TEST(trajectories_keep_their_target)
{
    const gammas model = gammas_of(DIM, EVENTS);
    assert_invariant(&(tk_move){.type = &tk_nuts_move, .model = &model.base}, 1, 0.55);
    assert_invariant(&(tk_move){.type = &tk_nuts_move, .model = &model.base}, 0.3, 0.2);
    assert_invariant(&(tk_move){.type = &tk_langevin_move, .model = &model.base}, 0.6, 0.6);
}

TEST(exact_moves_keep_their_target)
{
    const gammas model = gammas_of(DIM, EVENTS);
    assert_invariant(&(tk_move){.type = &tk_prior_move, .model = &model.base}, 0, 0);
    assert_invariant(&(tk_move){.type = &tk_gibbs_move, .model = &model.base}, 0.4, 0);
}

TEST(delayed_acceptance_corrects_a_wrong_surrogate)
{
    const gammas model = gammas_of(DIM, EVENTS), wrong = gammas_of(DIM, EVENTS + 2);
    const tk_move inner = {.type = &tk_nuts_move, .model = &wrong.base};
    assert_invariant(
        &(tk_move){.type = &tk_delayed_acceptance_move, .model = &model.base, .inner = &inner}, 0.7,
        0.4);
}

TEST(slice_sampling_moves_where_every_trajectory_diverges)
{
    const gammas model = gammas_of(DIM, EVENTS);
    const tk_move inner = {.type = &tk_nuts_move, .model = &model.base};
    assert_invariant(&(tk_move){.type = &tk_slice_move, .model = &model.base, .inner = &inner}, 0.7,
                     100);
}

TEST_MAIN(CASE(trajectories_keep_their_target), CASE(exact_moves_keep_their_target),
          CASE(delayed_acceptance_corrects_a_wrong_surrogate),
          CASE(slice_sampling_moves_where_every_trajectory_diverges))
