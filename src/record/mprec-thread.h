/*
 * One thread's open scopes. Whenever one opens or closes, the time since the last such event goes
 * to the node that was innermost, so each event reads each clock once.
 *
 * A signal handler may jump out of any of this. So a frame is filled before it is made the top.
 */
#pragma once
#include "mprec-settings.h"
#include "mprec-tree.h"

#include <sys/types.h>

/* Where on the machine's stack a scope is being opened. See mprec-unwind.h. */
typedef struct {
    uintptr_t address;       /* the return address of anything that it calls is kept below this */
    const void *call_site;   /* where the machine function that it is in will return to */
    const void *instruction; /* the instruction that opens it */
} Position;

typedef struct {
    Node *node;      /* what its cost goes to */
    bool has_node;   /* false if that is the node of an outer scope */
    bool is_timed;   /* whether its latency is wanted */
    const void *key; /* the address of an instrumented function */
    mprofc_scope serial;
    uint64_t start;
    Position position;
} Frame;

typedef enum {
    STOPPED,
    RESUMING, /* the thread must first apply a stop or a reset */
    RECORDING,
} ThreadState;

enum {
    THREAD_NAME_SIZE = 32
};

typedef struct Thread {
    _Atomic ThreadState state;
    Node *_Atomic current;
    Counter charged_until[N_CLOCKS];
    Frame *top; /* frames[0] stands for the outside of every scope */
    Frame *frames;
    Frame *frames_end;
    mprofc_scope last_serial;
    Tree tree;

    /* The rest is guarded by the session's lock. */
    struct Thread *next;
    uint64_t stopped_at[N_CLOCKS];
    clockid_t cpu_clock;
    pid_t id;
    bool has_ended;
    bool is_discarded; /* its tree was reset, but only the thread itself may clear it */
    bool is_shared;    /* by threads that came one after another */
    unsigned number;
    char name[THREAD_NAME_SIZE];
    const Node *last_to_write; /* used only by the writer */
} Thread;

/* What the recorder keeps in each thread of the host. */
typedef struct {
    Thread *_Atomic thread;   /* NULL until it first records */
    _Atomic uintptr_t inside; /* 0, unless the recorder is running on it; see mprec-unwind.h */
    unsigned number;          /* from 1, or 0 until it first records */
} Local;

extern __attribute__((visibility("hidden"))) MPREC_THREAD_LOCAL Local mprec_local;

/* Returns a stopped thread, or NULL. */
Thread *mprec_thread_new(void);
void mprec_thread_free(Thread *thread);

/* Any thread may ask these two. The second is the time not yet charged to @node. */
uint64_t mprec_thread_read_clock(const Thread *thread, Clock clock);
uint64_t mprec_thread_pending_time(const Thread *thread, const Node *node, Clock clock);

/* Charges the time until the thread was stopped, and drops its open scopes. */
void mprec_thread_abandon_scopes(Thread *thread);

/* Leaves the time since the last event out of the profile. */
void mprec_thread_skip_time(Thread *thread);

/* In a forked child: starts a new tree, which holds the open scopes with no calls and no cost. */
void mprec_thread_restart_in_child(Thread *thread);

/* For mprec_thread_open alone. */
bool mprec_thread_grow(Thread *thread);
Node *mprec_thread_add_node(Thread *thread, ScopeKind kind, const void *what);

/* A reader that sees the new cost also sees the new charged_until, and so counts nothing twice. */
MPREC_INLINE void mprec_thread_charge_until(Thread *thread, Clock clock, uint64_t now)
{
    uint64_t span = mprec_clock_span(thread->charged_until[clock], now);

    mprec_counter_add(&thread->charged_until[clock], span);
    mprec_counter_add(&thread->top->node->times[clock], span);
}

/* Brings the innermost scope up to date. Returns the wall time, if that is measured. */
MPREC_INLINE uint64_t mprec_thread_charge(Thread *thread)
{
    uint64_t now = 0;

    if (MPREC_UNLIKELY(mprec_settings.measures[CPU_CLOCK]))
        mprec_thread_charge_until(thread, CPU_CLOCK, mprec_clock_read(CLOCK_THREAD_CPUTIME_ID));
    if (mprec_settings.measures[WALL_CLOCK]) {
        now = mprec_clock_wall();
        mprec_thread_charge_until(thread, WALL_CLOCK, now);
    }
    return now;
}

MPREC_INLINE void mprec_thread_set_top(Thread *thread, Frame *frame)
{
    atomic_store_explicit(&thread->current, frame->node, memory_order_release);
    atomic_signal_fence(memory_order_release);
    thread->top = frame;
}

/* Opens a scope; @what is as for mprec_tree_add. Returns 0 if there is no memory for it. */
MPREC_INLINE mprofc_scope mprec_thread_open(Thread *thread, ScopeKind kind, const void *what,
                                            Position position)
{
    if (MPREC_UNLIKELY(thread->top + 1 == thread->frames_end) && !mprec_thread_grow(thread))
        return 0;

    Tree *tree = &thread->tree;
    Frame *outer = thread->top, *frame = outer + 1;
    const void *key = kind == BY_NAME ? mprec_tree_find_named(tree, what) : what;
    Node *node = outer->has_node ? mprec_tree_find(tree, outer->node, key) : NULL;

    if (MPREC_UNLIKELY(node == NULL))
        node = mprec_thread_add_node(thread, kind, what);
    frame->has_node = node != NULL;
    frame->is_timed = node != NULL && mprec_settings.measures[WALL_CLOCK];
    if (node != NULL)
        mprec_counter_add(&node->calls, 1);
    else
        node = outer == thread->frames ? &tree->unattributed : outer->node;
    frame->node = node;
    frame->key = key;
    frame->serial = ++thread->last_serial;
    frame->position = position;
    frame->start = mprec_thread_charge(thread);
    mprec_thread_set_top(thread, frame);
    return frame->serial;
}

/* Closes the scope of @outermost, and all inside it. */
MPREC_INLINE void mprec_thread_close(Thread *thread, Frame *outermost)
{
    uint64_t now = mprec_thread_charge(thread);
    const Frame *frame = thread->top;

    mprec_thread_set_top(thread, outermost - 1);
    for (; frame >= outermost; frame--) {
        if (frame->is_timed)
            mprec_tree_add_latency(&thread->tree, frame->node->function,
                                   mprec_clock_span(frame->start, now));
    }
}
