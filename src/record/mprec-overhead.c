/*
 * Empty scopes are opened through the host's own entry points, on a thread record that is made for
 * the purpose. All the time that they and their caller are charged is overhead.
 */
#include "mprec-overhead.h"

#include "mprec-hooks.h"
#include "mprec-thread.h"

enum {
    ROUNDS = 9,
    CALLS_PER_ROUND = 500,
};

/* The least that the compiler's instrumentation makes of a function. */
MPREC_NOINLINE static void open_by_hook(void)
{
    static char function;

    __cyg_profile_func_enter(&function, __builtin_return_address(0));
    __cyg_profile_func_exit(&function, __builtin_return_address(0));
}

MPREC_NOINLINE static void open_by_macro(void)
{
    MPROFC_SCOPE("empty");
}

MPREC_NOINLINE static void open_by_name(void)
{
    mprofc_end(mprofc_begin("empty", NULL, NULL));
}

/* Opens one scope, and @calls empty ones inside it. */
MPREC_NOINLINE static void probe(ScopeKind kind, int calls)
{
    static void (*const probes[N_SCOPE_KINDS])(void) = { open_by_hook, open_by_macro,
                                                         open_by_name };
    static char function;

    __cyg_profile_func_enter(&function, __builtin_return_address(0));
    for (int i = 0; i < calls; i++)
        probes[kind]();
    __cyg_profile_func_exit(&function, __builtin_return_address(0));
}

/* Moves what @node was charged in one round into @sorted, which holds the rounds before. */
static void take_round(Node *node, uint64_t sorted[N_CLOCKS][ROUNDS], int round)
{
    for (Clock clock = WALL_CLOCK; clock < N_CLOCKS; clock++) {
        uint64_t cost = node->times[clock] * 1000 / CALLS_PER_ROUND;
        int i = round;

        for (; i > 0 && sorted[clock][i - 1] > cost; i--)
            sorted[clock][i] = sorted[clock][i - 1];
        sorted[clock][i] = cost;
        mprec_counter_set(&node->times[clock], 0);
    }
}

/* The median round is one that was neither cold nor interrupted. */
static Overhead measure_on(Thread *thread, ScopeKind kind)
{
    uint64_t own[N_CLOCKS][ROUNDS], caller[N_CLOCKS][ROUNDS];
    Overhead overhead = { 0 };

    for (int round = 0; round < ROUNDS; round++) {
        probe(kind, CALLS_PER_ROUND);

        Node *outer = thread->tree.root.next;
        if (outer == NULL || outer->next == NULL)
            return overhead;
        take_round(outer, caller, round);
        take_round(outer->next, own, round);
    }
    for (Clock clock = WALL_CLOCK; clock < N_CLOCKS; clock++) {
        overhead.own[clock] = own[clock][ROUNDS / 2];
        overhead.caller[clock] = caller[clock][ROUNDS / 2];
    }
    return overhead;
}

static Overhead measure(ScopeKind kind)
{
    Thread *real = mprec_local.thread;
    uintptr_t inside = mprec_local.inside;
    Thread *thread = mprec_thread_new();

    if (thread == NULL)
        return (Overhead){ 0 };
    thread->state = RECORDING;
    thread->cpu_clock = CLOCK_THREAD_CPUTIME_ID;
    mprec_local.thread = thread;
    mprec_local.inside = 0;

    Overhead overhead = measure_on(thread, kind);
    mprec_local.inside = inside;
    mprec_local.thread = real;
    mprec_thread_free(thread);
    return overhead;
}

Overhead mprec_overhead_measure(const uint64_t calls[N_SCOPE_KINDS])
{
    uint64_t total = calls[BY_HOOK] + calls[BY_MACRO] + calls[BY_NAME];
    Overhead mean = { 0 };

    if (!mprec_settings.measures[WALL_CLOCK] && !mprec_settings.measures[CPU_CLOCK])
        return mean;
    for (ScopeKind kind = BY_HOOK; kind < N_SCOPE_KINDS; kind++) {
        if (calls[kind] == 0)
            continue;

        /* In whole numbers, which leave the host's floating-point flags and traps alone. */
        uint64_t thousandths = calls[kind] * 1000 / total;
        Overhead overhead = measure(kind);
        for (Clock clock = WALL_CLOCK; clock < N_CLOCKS; clock++) {
            mean.own[clock] += overhead.own[clock] * thousandths / 1000;
            mean.caller[clock] += overhead.caller[clock] * thousandths / 1000;
        }
    }
    return mean;
}
