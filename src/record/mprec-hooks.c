/*
 * The hot path. Calls and counts take no lock.
 *
 * A scope first tries to open or close by a fast path, which covers the usual case and calls no
 * function except as its last step, so that it saves few registers.
 */
#include "mprec-hooks.h"

#include "mprec-coroutine.h"
#include "mprec-session.h"
#include "mprec-unwind.h"

typedef struct {
    Thread *thread; /* NULL if the event is not to be recorded */

    /* In a signal handler, Local.inside of the interrupted event, whose scopes must stay. */
    uintptr_t interrupted;
} Event;

MPREC_INLINE void set_inside(uintptr_t value)
{
    MPREC_SIGNAL_FENCE();
    atomic_store_explicit(&mprec_local.inside, value, memory_order_relaxed);
    MPREC_SIGNAL_FENCE();
}

MPREC_RARE static Event begin_unusual_event(uintptr_t stack, bool starts_thread)
{
    Event event = { mprec_local.thread, mprec_local.inside };

    if (event.interrupted == MPREC_INSIDE_LIBC || (event.thread == NULL && !starts_thread))
        return (Event){ 0 };
    if (event.interrupted != 0 && stack >= event.interrupted && !mprec_is_on_signal_stack())
        mprec_local.inside = event.interrupted = 0; /* a handler has jumped out of that event */

    /* Resuming may free the tree, which an interrupted event is still using. */
    if (event.thread == NULL || event.thread->state != RECORDING)
        event.thread = event.interrupted == 0 ? mprec_session_resume() : NULL;
    if (event.thread == NULL)
        return event;
    set_inside(stack);
    if (!mprec_stack_holds(&event.thread->stack, stack) && !mprec_is_on_signal_stack())
        mprec_coroutine_leave(event.thread, stack);
    return event;
}

MPREC_INLINE bool is_ready(Thread *thread, uintptr_t stack)
{
    return thread != NULL && atomic_load_explicit(&mprec_local.inside, memory_order_relaxed) == 0 &&
           atomic_load_explicit(&thread->state, memory_order_relaxed) == RECORDING &&
           mprec_stack_holds(&thread->stack, stack);
}

/* If the event has a thread, end_event must follow. */
MPREC_INLINE Event begin_event(uintptr_t stack, bool starts_thread)
{
    Thread *thread = atomic_load_explicit(&mprec_local.thread, memory_order_relaxed);

    if (MPREC_UNLIKELY(!is_ready(thread, stack)))
        return begin_unusual_event(stack, starts_thread);
    set_inside(stack);
    return (Event){ thread, 0 };
}

MPREC_INLINE void end_event(Event event)
{
    set_inside(event.interrupted);
}

MPREC_INLINE uintptr_t top_address(const Thread *thread)
{
    return thread->top->scope.position.address;
}

MPREC_NOINLINE static void enter_function(void *function, void *call_site, uintptr_t stack,
                                          const void *code)
{
    Event event = begin_event(stack, true);
    Thread *thread = event.thread;

    if (thread == NULL)
        return;

    uintptr_t address = stack;
    if (!mprec_unwind_is_plain_call(thread->top, stack, call_site) && event.interrupted == 0) {
        uintptr_t depth = mprec_unwind_depth(thread, stack, call_site);

        address = mprec_unwind(thread, &(Position){ stack, call_site, code }, depth, stack);
    }
    mprec_thread_open(thread, BY_HOOK, function, &(Position){ address, call_site, code });
    end_event(event);
}

MPREC_INLINE bool is_returning(const Frame *frame, void *function, uintptr_t stack,
                               bool is_tail_call)
{
    return frame->scope.key == function &&
           stack <= (is_tail_call ? frame->outer : frame)->scope.position.address;
}

MPREC_NOINLINE static void leave_function(void *function, void *call_site, uintptr_t stack,
                                          const void *code)
{
    Event event = begin_event(stack, false);
    Thread *thread = event.thread;

    if (thread == NULL)
        return;

    Frame *top = thread->top;
    if (is_returning(top, function, stack, code == call_site))
        mprec_thread_pop(thread, top, mprec_thread_charge(thread));
    else
        mprec_unwind_return(thread, function, stack, code == call_site);
    end_event(event);
}

MPREC_NOINLINE static mprofc_scope enter_site(const Names *site, void *frame, void *call_site,
                                              uintptr_t stack, const void *code)
{
    Event event = begin_event(stack, true);
    Thread *thread = event.thread;

    if (thread == NULL)
        return 0;

    uintptr_t address = (uintptr_t)frame;
    if (MPREC_UNLIKELY(address >= top_address(thread)) && event.interrupted == 0)
        address = mprec_unwind(thread, &(Position){ address, call_site, code }, address, stack);

    mprofc_scope scope =
        mprec_thread_open(thread, BY_MACRO, site, &(Position){ address, call_site, code });
    end_event(event);
    return scope;
}

/* For calls that open no scope of their own in the machine's stack. */
MPREC_INLINE Event begin_plain_event(uintptr_t stack)
{
    static const Position nowhere = { .instruction = &nowhere };
    Event event = begin_event(stack, true);

    if (event.thread != NULL && MPREC_UNLIKELY(stack > top_address(event.thread)) &&
        event.interrupted == 0)
        mprec_unwind(event.thread, &nowhere, stack - 1, stack);
    return event;
}

mprofc_scope mprec_begin(const Names *names, uintptr_t stack)
{
    Event event = begin_plain_event(stack);

    if (event.thread == NULL)
        return 0;

    /* It may outlive the function that opens it, so it lies where the scope around it does. */
    const Position *outer = &event.thread->top->scope.position;
    mprofc_scope scope = mprec_thread_open(event.thread, BY_NAME, names,
                                           &(Position){ outer->address, outer->call_site, NULL });
    end_event(event);
    return scope;
}

MPREC_NOINLINE static void end_scope(mprofc_scope scope, uintptr_t stack)
{
    Event event = begin_event(stack, false);
    Thread *thread = event.thread;

    if (thread == NULL)
        return;

    Frame *top = thread->top;
    if (MPREC_LIKELY(top->scope.serial == scope))
        mprec_thread_pop(thread, top, mprec_thread_charge(thread));
    else
        mprec_unwind_end(thread, scope, stack);
    end_event(event);
}

/* Returns the thread if the fast path may go on. Then Local.inside must be cleared afterwards. */
MPREC_INLINE Thread *begin_fast_event(uintptr_t stack)
{
    Thread *thread = atomic_load_explicit(&mprec_local.thread, memory_order_relaxed);

    if (MPREC_UNLIKELY(!is_ready(thread, stack) || !thread->reads_only_cycles))
        return NULL;
    set_inside(stack);
    return thread;
}

/* Returns the node for a call of @key, or NULL if the fast path cannot open it. */
MPREC_INLINE Node *find_fast(Thread *thread, const void *key)
{
    const Frame *top = thread->top;

    if (MPREC_UNLIKELY(top->inner == NULL || !top->scope.has_node))
        return NULL;
    return mprec_tree_find(&thread->tree, top->scope.node, key);
}

MPREC_NOINLINE static mprofc_scope finish_tracked_open(Thread *thread, Frame *frame)
{
    mprofc_scope serial = frame->scope.serial;

    mprec_thread_track_entry(thread, frame);
    set_inside(0);
    return serial;
}

MPREC_INLINE mprofc_scope open_fast(Thread *thread, Node *node, ScopeKind kind, Position position)
{
    Frame *frame = thread->top->inner;
    uint64_t now = mprec_clock_cycles();

    mprec_counter_add(&node->calls, 1);
    mprec_thread_charge_until(thread, WALL_CLOCK, now);

    mprofc_scope serial = mprec_thread_push(thread, frame,
                                            (Scope){ .node = node,
                                                     .timed = node->function,
                                                     .key = node->key,
                                                     .start = now,
                                                     .position = position,
                                                     .kind = kind,
                                                     .has_node = true });
    if (MPREC_UNLIKELY(thread->tracks_inclusive))
        return finish_tracked_open(thread, frame);
    set_inside(0);
    return serial;
}

/* Only a frame that is its own anchor has inclusive cost to track. */
MPREC_INLINE bool can_close_fast(const Frame *top)
{
    return top->anchor != top && top->scope.timed != NULL;
}

MPREC_NOINLINE static void finish_close(Thread *thread, Function *function, uint64_t latency)
{
    mprec_tree_add_latency(&thread->tree, function, latency);
    set_inside(0);
}

MPREC_INLINE void close_fast(Thread *thread, const Frame *top)
{
    uint64_t now = mprec_clock_cycles(), latency = mprec_clock_span(top->scope.start, now);
    Function *function = top->scope.timed;

    mprec_thread_charge_until(thread, WALL_CLOCK, now);
    mprec_thread_set_top(thread, top->outer);

    Bucket *bucket = mprec_bucket_find(function, latency);
    if (MPREC_UNLIKELY(bucket == NULL)) {
        finish_close(thread, function, latency);
        return;
    }
    mprec_bucket_add(bucket, function, latency);
    set_inside(0);
}

void mprec_enter_function(void *function, void *call_site, uintptr_t stack, const void *code)
{
    Thread *thread = begin_fast_event(stack);

    if (MPREC_LIKELY(thread != NULL)) {
        Node *node = mprec_unwind_is_plain_call(thread->top, stack, call_site)
                         ? find_fast(thread, function)
                         : NULL;

        if (MPREC_LIKELY(node != NULL)) {
            open_fast(thread, node, BY_HOOK, (Position){ stack, call_site, code });
            return;
        }
        set_inside(0);
    }
    enter_function(function, call_site, stack, code);
}

mprofc_scope mprec_enter_site(const Names *site, void *frame, void *call_site, uintptr_t stack,
                              const void *code)
{
    Thread *thread = begin_fast_event(stack);

    if (MPREC_LIKELY(thread != NULL)) {
        Node *node = (uintptr_t)frame < top_address(thread) ? find_fast(thread, site) : NULL;

        if (MPREC_LIKELY(node != NULL))
            return open_fast(thread, node, BY_MACRO,
                             (Position){ (uintptr_t)frame, call_site, code });
        set_inside(0);
    }
    return enter_site(site, frame, call_site, stack, code);
}

void mprec_leave_function(void *function, void *call_site, uintptr_t stack, const void *code)
{
    Thread *thread = begin_fast_event(stack);

    if (MPREC_LIKELY(thread != NULL)) {
        const Frame *top = thread->top;

        if (MPREC_LIKELY(is_returning(top, function, stack, code == call_site) &&
                         can_close_fast(top))) {
            close_fast(thread, top);
            return;
        }
        set_inside(0);
    }
    leave_function(function, call_site, stack, code);
}

void mprec_end(mprofc_scope scope, uintptr_t stack)
{
    Thread *thread = begin_fast_event(stack);

    if (MPREC_LIKELY(thread != NULL)) {
        const Frame *top = thread->top;

        if (MPREC_LIKELY(top->scope.serial == scope && can_close_fast(top))) {
            close_fast(thread, top);
            return;
        }
        set_inside(0);
    }
    end_scope(scope, stack);
}

void mprec_work(uint64_t amount, const char *unit, uintptr_t stack)
{
    Event event = begin_plain_event(stack);
    Thread *thread = event.thread;

    if (thread == NULL)
        return;
    if (thread->top != &thread->base && thread->top->scope.has_node)
        mprec_tree_add_work(&thread->tree, thread->top->scope.node->function, amount, unit);
    end_event(event);
}

void mprec_count(const char *metric, uint64_t amount, uintptr_t stack)
{
    Event event = begin_plain_event(stack);

    if (event.thread == NULL)
        return;
    mprec_thread_count(event.thread, metric, amount);
    end_event(event);
}

void mprec_count_allocation(size_t size, uintptr_t stack)
{
    if (!mprec_settings.measures[METRIC_ALLOCATIONS])
        return;

    Event event = begin_event(stack, true);
    if (event.thread == NULL)
        return;
    mprec_thread_count(event.thread, mprec_metric_names[METRIC_ALLOCATED_BYTES], size);
    mprec_thread_count(event.thread, mprec_metric_names[METRIC_ALLOCATIONS], 1);
    end_event(event);
}

void mprec_note_longjmp(uintptr_t stack, uintptr_t target)
{
    Event event = begin_event(stack, false);

    if (event.thread == NULL)
        return;
    mprec_thread_charge(event.thread);
    if (target != 0 && mprec_stack_holds(&event.thread->stack, target)) {
        mprec_unwind_jump(event.thread, stack, target);
        mprec_unwind_inlined(event.thread, target);
    }

    /* Unless it stays within a signal handler, the jump also leaves the interrupted event. */
    if (target < stack || target >= event.interrupted)
        event.interrupted = 0;
    end_event(event);
}

void mprec_note_catch(uintptr_t stack)
{
    Event event = begin_event(stack, false);

    if (event.thread == NULL)
        return;
    mprec_thread_charge(event.thread);
    if (top_address(event.thread) < stack && !mprec_is_on_signal_stack())
        mprec_unwind_jump(event.thread, stack, stack);
    end_event(event);
}

void mprec_note_switch(const void *from, const void *to, uintptr_t stack, const void *code)
{
    Event event = begin_event(stack, mprec_session_is_set_up());

    if (event.thread == NULL)
        return;
    mprec_coroutine_switch(event.thread, from, to, stack, code);
    set_inside(0);
}
