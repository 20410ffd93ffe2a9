/* Running a program. */
#include <math.h>
#include <string.h>

#include "base/special.h"
#include "model/language/engine/algebra.h"
#include "model/language/engine/program.h"

double *tk_program_memory(const tk_program *program, tk_arena *arena)
{
    double *memory = TK_NEW(arena, double, program->memory_size);
    if (memory) {
        memory[TK_ROW_COUNT] = (double)program->n;
        memcpy(memory + TK_PROGRAM_ARGUMENTS + program->dim, program->constants,
               program->constant_count * sizeof *memory);
    }
    return memory;
}

static void run_tape(const tk_tape *tape, double *memory)
{
    double *out = memory + tape->first_slot;
    uint32_t(*x)[3] = tape->operands;
    for (size_t b = 0; b < tape->batch_count; b++) {
        const size_t count = tape->batches[b].count;
        const tk_op op = tape->batches[b].op;
        if (op == TK_OP_ADD)
            for (size_t i = 0; i < count; i++)
                out[i] = memory[x[i][0]] * memory[x[i][1]] + memory[x[i][2]];
        else if (op == TK_OP_EXP)
            for (size_t i = 0; i < count; i++)
                out[i] = exp(memory[x[i][0]]);
        else
            for (size_t i = 0; i < count; i++)
                out[i] = tk_op_apply(op, memory[x[i][0]], memory[x[i][1]], memory[x[i][2]]);
        out += count;
        x += count;
    }
}

static void start(const tk_program *program, double *memory, const double *w)
{
    if (program->dim > 0)
        memcpy(memory + TK_PROGRAM_ARGUMENTS, w, program->dim * sizeof *w);
    run_tape(&program->before, memory);
}

static void run_block(const tk_program *program, double *memory, size_t first, size_t count)
{
    for (size_t s = 0; s < program->step_count; s++)
        program->steps[s].run(&program->steps[s], memory, first, count);
}

void tk_program_run(const tk_program *program, double *memory, const double *w, tk_powers powers)
{
    memory[TK_PRIOR_POWER] = powers.prior;
    memory[TK_LIKELIHOOD_POWER] = powers.likelihood;
    memset(memory + program->before.first_slot - program->sum_count, 0,
           program->sum_count * sizeof *memory);
    start(program, memory, w);
    for (size_t first = 0; first < program->n && program->step_count > 0; first += program->block)
        run_block(program, memory, first, tk_min_size(program->block, program->n - first));
    run_tape(&program->after, memory);
}

void tk_program_run_rows(const tk_program *program, double *memory, const double *w, size_t first,
                         size_t count, double *out)
{
    start(program, memory, w);
    for (size_t done = 0; done < count; done += program->block) {
        const size_t rows = tk_min_size(program->block, count - done);
        run_block(program, memory, first + done, rows);
        memcpy(out + done, memory + program->steps[program->step_count - 1].out,
               rows * sizeof *out);
    }
}
