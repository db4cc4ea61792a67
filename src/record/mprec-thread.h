/*
 * One thread's open scopes. Whenever one opens or closes, the time since the last such event goes
 * to the node that was innermost, so each event reads each clock once.
 *
 * A signal handler may interrupt any of this, record its own calls, and then return or jump away.
 * So frames never move, counters are changed by one instruction, and whatever takes more steps
 * happens inside a Guard.
 */
#pragma once
#include "mprec-procfs.h"
#include "mprec-settings.h"
#include "mprec-tree.h"

/* Where on the machine's stack a scope is being opened. See mprec-unwind.h. */
typedef struct {
    uintptr_t address;       /* the return address of anything that it calls is kept below this */
    const void *call_site;   /* where the machine function that it is in will return to */
    const void *instruction; /* the instruction that opens it */
} Position;

typedef struct {
    Node *node;      /* what its cost goes to */
    Function *timed; /* what its latency goes to, or NULL */
    const void *key; /* the address of an instrumented function */
    mprofc_scope serial;
    uint64_t start;
    Position position;
    ScopeKind kind;
    bool has_node; /* false if @node is that of an outer scope */
} Scope;

typedef struct Frame {
    Scope scope;
    struct Frame *outer;
    struct Frame *inner;  /* kept for reuse while it is not open */
    struct Frame *anchor; /* the last frame that is its function's outermost, if that is tracked */
} Frame;

/* The machine stack that a thread is running on. */
typedef struct {
    uintptr_t low, size;   /* for the thread's own stack, all addresses */
    const void *successor; /* the context that runs when the coroutine returns */
} Stack;

#define MPREC_OWN_STACK ((Stack){ .size = UINTPTR_MAX })

typedef enum {
    STOPPED,
    RESUMING, /* the thread must first apply a stop or a reset */
    FORKED,   /* it is recording, but its process has no file yet */
    RECORDING,
} ThreadState;

typedef struct Thread {
    _Atomic ThreadState state;
    bool reads_only_cycles; /* the cycle counter is its one clock */
    bool tracks_inclusive;  /* set once the tree has a merged node */
    Frame *top;
    Node *_Atomic current; /* the node of @top, for other threads to read */
    Counter charged_until[N_CLOCKS];
    mprofc_scope last_serial;
    Stack stack;
    Counter merged_time[N_CLOCKS]; /* all that was charged to merged nodes */
    Frame base;                    /* the outside of every scope */
    Arena frames;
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
    void *signal_stack;        /* the one that the recorder gave it, or NULL */
    const Node *last_to_write; /* used only by the writer */
} Thread;

/* The value of Local.inside while the recorder calls libc, whose calls are not to be recorded. */
#define MPREC_INSIDE_LIBC ((uintptr_t)1)

/* What the recorder keeps in each thread of the host. */
typedef struct {
    Thread *_Atomic thread;   /* NULL until it first records */
    _Atomic uintptr_t inside; /* while an event is being recorded, the host's stack pointer */
    unsigned number;          /* from 1, or 0 until it first records */
    volatile bool holds_lock;
} Local;

extern MPREC_HIDDEN MPREC_THREAD_LOCAL Local mprec_local;

/* Returns a stopped thread, or NULL. */
Thread *mprec_thread_new(void);
void mprec_thread_free(Thread *thread);

/* Any thread may ask these two. The second is the time not yet charged to @node. */
uint64_t mprec_thread_read_clock(const Thread *thread, Clock clock);
uint64_t mprec_thread_pending_time(const Thread *thread, const Node *node, Clock clock);

/* These five must be called inside a Guard. */

/* Drops the open scopes, with no charge and no latency. */
void mprec_thread_drop_scopes(Thread *thread);

/* Opens @scope again, with no call. @is_foreign says that its node is in another tree. */
void mprec_thread_reopen(Thread *thread, const Scope *scope, bool is_foreign);

/* Charges the time until the thread was stopped, drops its scopes, and applies a reset. */
void mprec_thread_apply_stop(Thread *thread);

/* Leaves the time since the last event out of the profile. */
void mprec_thread_skip_time(Thread *thread);

/* In a forked child: starts a new tree, which holds the open scopes with no calls and no cost. */
void mprec_thread_restart_in_child(Thread *thread);

/* Closes the scopes inside @survivor as of the last event, so later time goes to @survivor. */
void mprec_thread_unwind(Thread *thread, Frame *survivor);

/* Charges @amount of a counted metric to the innermost scope. */
void mprec_thread_count(Thread *thread, const char *metric, uint64_t amount);

/* Opens a scope; @what is as for mprec_tree_intern. Returns 0 if there is no memory for it. */
mprofc_scope mprec_thread_open(Thread *thread, ScopeKind kind, const void *what,
                               const Position *position);

/* Closes @frame, which is the top, at the wall time @now. It has been charged. */
void mprec_thread_pop(Thread *thread, const Frame *frame, uint64_t now);

/* While Thread.tracks_inclusive is set, this must follow each push. */
void mprec_thread_track_entry(Thread *thread, Frame *frame);

MPREC_INLINE bool mprec_stack_holds(const Stack *stack, uintptr_t address)
{
    return address - stack->low < stack->size;
}

/*
 * A reader that sees the new cost also sees the new charged_until, and so counts nothing twice. If
 * a signal handler charges the same span, charged_until runs ahead and the next span is shorter.
 */
MPREC_INLINE void mprec_thread_charge_until(Thread *thread, Clock clock, uint64_t now)
{
    uint64_t span = mprec_clock_span(thread->charged_until[clock], now);
    Node *node = thread->top->scope.node;

    mprec_counter_add(&thread->charged_until[clock], span);
    mprec_counter_add(&node->times[clock], span);
    if (MPREC_UNLIKELY(node->is_merged))
        mprec_counter_add(&thread->merged_time[clock], span);
}

/* Brings the innermost scope up to date. Returns the wall time, if that is measured. */
MPREC_INLINE uint64_t mprec_thread_charge(Thread *thread)
{
    uint64_t now = 0;

    if (MPREC_UNLIKELY(mprec_settings.measures[CPU_CLOCK]))
        mprec_thread_charge_until(thread, CPU_CLOCK, mprec_clock_read(CLOCK_THREAD_CPUTIME_ID));
    if (MPREC_LIKELY(mprec_settings.measures[WALL_CLOCK])) {
        now = mprec_clock_wall();
        mprec_thread_charge_until(thread, WALL_CLOCK, now);
    }
    return now;
}

MPREC_INLINE void mprec_thread_set_top(Thread *thread, Frame *frame)
{
    MPREC_SIGNAL_FENCE();
    thread->top = frame;
    MPREC_SIGNAL_FENCE();
    atomic_store_explicit(&thread->current, frame->scope.node, memory_order_release);
}

/*
 * Makes @frame the top, with all of @scope but its serial, which is returned. Until then a signal
 * handler would use the frame too, and if one has, it is filled again.
 */
MPREC_INLINE mprofc_scope mprec_thread_push(Thread *thread, Frame *frame, Scope scope)
{
    mprofc_scope serial = ++thread->last_serial;

    do {
        frame->scope.serial = serial;
        MPREC_SIGNAL_FENCE();
        frame->scope.node = scope.node;
        frame->scope.timed = scope.timed;
        frame->scope.key = scope.key;
        frame->scope.start = scope.start;
        frame->scope.position = scope.position;
        frame->scope.kind = scope.kind;
        frame->scope.has_node = scope.has_node;
        mprec_thread_set_top(thread, frame);
    } while (MPREC_UNLIKELY(frame->scope.serial != serial));
    return serial;
}
