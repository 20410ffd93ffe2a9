#include "theory/problem.h"

#include <string.h>

bool tk_problem_start(tk_problem *problem, tk_problem_kind kind, tk_arena *arena)
{
    *problem = (tk_problem){kind,
                            {.arena = arena},
                            .coordinates = TK_NEW(arena, tk_coordinate, TK_MAX_VARIABLES + 1),
                            .wanted = TK_FOR_BOTH};
    for (int v = 0; problem->coordinates && v <= TK_MAX_VARIABLES; v++)
        problem->coordinates[v] = (tk_coordinate){.at = -1, .prior = {0, 1}, .room = INFINITY};
    return problem->coordinates != NULL;
}

void tk_problem_add_root(tk_problem *problem, int node)
{
    int *roots = tk_arena_grow(problem->formulas.arena, problem->roots, (size_t)problem->root_count,
                               sizeof node);
    if (!roots)
        return;
    problem->roots = roots;
    roots[problem->root_count++] = node;
}

void tk_problem_point(const tk_problem *problem, double *values, double *point)
{
    memset(point, 0, (size_t)problem->formulas.variable_count * sizeof *point);
    tk_formulas_evaluate(&problem->formulas, point, values);
    for (int v = 0; v < problem->formulas.variable_count; v++)
        point[v] = problem->coordinates[v].at >= 0 ? values[problem->coordinates[v].at] : 0;
}
