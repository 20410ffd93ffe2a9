/* The ring's two stacks of memory, scoped and lasting, and the checks of work, time and memory that
 * tk_spend makes. */
#include "theory/exact/ring.h"

#include <stdio.h>
#include <string.h>

#include "platform/clock.h"
#include "platform/memory.h"
#include "theory/exact/poly.h"

enum { WORK_BETWEEN_POLLS = 20000, BLOCK_OVERHEAD = 48, RECENT_RATIONALS = 4096 };
enum { MIN_HEADROOM = 32 << 20, MAX_HEADROOM = 256 << 20 };
static const double seconds_between_reports = 0.05;

typedef struct tk_allocation {
    void *data;
    size_t bytes;
    tk_finaliser finalise;
} block;

static void stack_up(tk_stack *stack, block item)
{
    if (stack->count == stack->capacity) {
        stack->capacity = 2 * stack->capacity + 256;
        stack->blocks = flint_realloc(stack->blocks, (size_t)stack->capacity * sizeof(block));
    }
    stack->blocks[stack->count++] = item;
}

void tk_keep_newest(tk_ring *ring)
{
    stack_up(&ring->lasting, ring->scoped.blocks[--ring->scoped.count]);
}

static void *push(tk_ring *ring, tk_stack *stack, size_t bytes, tk_finaliser finalise)
{
    void *data = flint_malloc(bytes ? bytes : 1);
    stack_up(stack, (block){data, bytes, finalise});
    ring->bytes += bytes + BLOCK_OVERHEAD;
    ring->work += 2 + (int64_t)(bytes / 256);
    return memset(data, 0, bytes);
}

static void discard(tk_ring *ring, const block *old)
{
    if (old->finalise)
        old->finalise(ring, old->data, old->bytes);
    ring->bytes -= old->bytes + BLOCK_OVERHEAD;
    flint_free(old->data);
}

int tk_scope_open(const tk_ring *ring)
{
    return ring->scoped.count;
}

void tk_scope_close(tk_ring *ring, int scope)
{
    while (ring->scoped.count > scope)
        discard(ring, &ring->scoped.blocks[--ring->scoped.count]);
}

void tk_scope_sweep(tk_ring *ring, int scope, tk_finaliser finalise, bool (*wanted)(void *data))
{
    block *blocks = ring->scoped.blocks;
    int kept = scope;
    for (int i = scope; i < ring->scoped.count; i++)
        if (blocks[i].finalise == finalise && !wanted(blocks[i].data))
            discard(ring, &blocks[i]);
        else
            blocks[kept++] = blocks[i];
    ring->scoped.count = kept;
}

void tk_scope_drop_arrays(tk_ring *ring, int scope, int later)
{
    block *blocks = ring->scoped.blocks;
    int kept = scope;
    for (int i = scope; i < ring->scoped.count; i++)
        if (i < later && !blocks[i].finalise)
            discard(ring, &blocks[i]);
        else
            blocks[kept++] = blocks[i];
    ring->scoped.count = kept;
}

void *tk_scoped(tk_ring *ring, size_t bytes, tk_finaliser finalise)
{
    return push(ring, &ring->scoped, bytes, finalise);
}

void *tk_scoped_copy(tk_ring *ring, const void *source, int count, int capacity, size_t size)
{
    void *copy = tk_scoped(ring, (size_t)capacity * size, NULL);
    return count > 0 ? memcpy(copy, source, (size_t)count * size) : copy;
}

void *tk_scoped_grow(tk_ring *ring, void *items, int count, int *capacity, size_t size)
{
    if (count < *capacity)
        return items;
    *capacity = 2 * count + 8;
    return tk_scoped_copy(ring, items, count, *capacity, size);
}

void *tk_lasting(tk_ring *ring, size_t bytes)
{
    return push(ring, &ring->lasting, bytes, NULL);
}

static void clear_integers(tk_ring *ring, void *data, size_t bytes)
{
    (void)ring;
    for (size_t i = 0; i < bytes / sizeof(fmpz); i++)
        fmpz_clear((fmpz *)data + i);
}

fmpz *tk_integers(tk_ring *ring, slong count)
{
    return tk_scoped(ring, (size_t)count * sizeof(fmpz), clear_integers);
}

fmpq *tk_fractions(tk_ring *ring, slong count)
{
    fmpq *fractions = tk_scoped(ring, (size_t)count * sizeof(fmpq), clear_integers);
    for (slong i = 0; i < count; i++)
        fmpq_init(fractions + i);
    return fractions;
}

tk_rational tk_rational_keep(tk_ring *ring, const fmpq *value)
{
    const uint64_t hash =
        tk_mix(tk_mix(tk_integer_hash(fmpq_numref(value))) + tk_integer_hash(fmpq_denref(value)));
    tk_rational *recent = &ring->recent_rationals[hash % RECENT_RATIONALS];
    if (*recent && fmpq_equal(*recent, value))
        return *recent;
    fmpq *kept = push(ring, &ring->lasting, sizeof(fmpq), clear_integers);
    fmpq_init(kept);
    fmpq_set(kept, value);
    return *recent = kept;
}

tk_rational tk_rational_of(tk_ring *ring, slong numerator, slong denominator)
{
    fmpq *value = tk_fractions(ring, 1);
    fmpq_set_si(value, numerator, (ulong)denominator);
    return tk_rational_keep(ring, value);
}

tk_rational tk_rational_apply(tk_ring *ring, void (*operation)(fmpq *, const fmpq *, const fmpq *),
                              tk_rational a, tk_rational b)
{
    fmpq *value = tk_fractions(ring, 1);
    operation(value, a, b);
    return tk_rational_keep(ring, value);
}

/* Whether the system would grant more than is taken between two polls. */
static bool has_headroom(const tk_ring *ring)
{
    const size_t bytes = FLINT_MIN(MIN_HEADROOM + 4 * ring->bytes, MAX_HEADROOM);
    return tk_memory_is_available(bytes);
}

/* By processor time, so that a busy machine gives the same answers as an idle one. */
static void poll_limits(tk_ring *ring)
{
    const double used = tk_thread_seconds() - ring->started;
    ring->next_poll = ring->work + WORK_BETWEEN_POLLS;
    if (ring->stopped != TOKUI_OK)
        return;
    ring->timed_out |= ring->on_the_clock && used > ring->seconds;
    if (ring->progress && !ring->timed_out && used > ring->reported + seconds_between_reports) {
        ring->reported = used;
        if (ring->progress(ring->user, FLINT_MIN(used / ring->seconds, 1)) != 0)
            ring->stopped = TOKUI_ECANCELLED;
    }
    if (ring->stopped == TOKUI_OK && !has_headroom(ring))
        ring->stopped = TOKUI_ENOMEM;
}

void tk_overflow(tk_ring *ring)
{
    ring->overflow = ring->limited = true;
}

bool tk_spend(tk_ring *ring, int64_t work)
{
    ring->work += work;
    if (ring->work >= ring->next_poll)
        poll_limits(ring);
    ring->timed_out |= ring->on_the_clock && ring->work_limit > 0 && ring->work > ring->work_limit;
    ring->exhausted |= ring->timed_out || ring->stopped != TOKUI_OK || ring->work > ring->max_work;
    if (ring->exhausted || ring->bytes > ring->max_bytes)
        tk_overflow(ring);
    return !ring->overflow;
}

bool tk_recover(tk_ring *ring)
{
    const bool was_up = ring->overflow;
    ring->overflow = ring->exhausted;
    return was_up;
}

static void name_variables(tk_ring *ring, const char *const *names)
{
    enum { ROOM = 16 };
    ring->names = TK_LASTING(ring, const char *, ring->size);
    for (int v = 0; v < TK_FIRST_VARIABLE; v++) {
        char *name = tk_lasting(ring, ROOM);
        snprintf(name, ROOM, "ρ%d", v);
        ring->names[v] = name;
    }
    for (int v = TK_FIRST_VARIABLE; v < ring->size; v++)
        ring->names[v] = names[v - TK_FIRST_VARIABLE];
}

void tk_ring_init(tk_ring *ring, int count, const char *const *names)
{
    *ring = (tk_ring){.size = TK_FIRST_VARIABLE + count,
                      .max_terms = 1,
                      .max_work = INT64_MAX,
                      .max_bytes = SIZE_MAX,
                      .started = tk_thread_seconds(),
                      .seconds = 1e9};
    fmpz_mpoly_ctx_init(ring->context, ring->size, ORD_LEX);
    name_variables(ring, names);
    ring->recent_rationals = TK_LASTING(ring, tk_rational, RECENT_RATIONALS);
    ring->rational_zero = tk_rational_of(ring, 0, 1);
    ring->rational_one = tk_rational_of(ring, 1, 1);
    tk_poly_make_atoms(ring);
}

void tk_ring_clear(tk_ring *ring)
{
    tk_scope_close(ring, 0);
    for (int i = 0; i < ring->lasting.count; i++)
        discard(ring, &ring->lasting.blocks[i]);
    flint_free(ring->scoped.blocks);
    flint_free(ring->lasting.blocks);
    fmpz_mpoly_ctx_clear(ring->context);
}
