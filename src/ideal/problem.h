/* An ideal as a problem for the exact algebra. */
#ifndef TK_IDEAL_PROBLEM_H
#define TK_IDEAL_PROBLEM_H

#include "ideal/ideal.h"
#include "theory/problem.h"

/* The problem of the generators that serve any of these bounds, in the terms' arena. Unless
 * `unknowns` is NULL, it gets the term of each of the problem's variables. */
tokui_status tk_pose_ideal(const tk_ideal *ideal, unsigned serves, tk_problem *problem,
                           tk_term **unknowns);

#endif
