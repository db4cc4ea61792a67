/* The hot path: every call by which the host records something. None of it takes a lock. */
#include "mprec-hooks.h"

#include "mprec-alloc.h"
#include "mprec-session.h"
#include "mprec-unwind.h"

/* The host's frame is found from these functions' own, so link-time inlining must leave them be. */
#define ENTRY_POINT __attribute__((noinline, no_instrument_function))

#define CLAIM(event, call_site)                                                                    \
    (is_active() ? claim(event, MPREC_HOST_STACK(), MPREC_HOST_CODE(), call_site) : NULL)

typedef enum {
    OPENING,
    COUNTING,
    CLOSING,
} Event;

MPREC_INLINE bool is_active(void)
{
    return __atomic_load_n(&mprofc_private_active, __ATOMIC_RELAXED);
}

MPREC_INLINE void set_inside(uintptr_t mark)
{
    atomic_signal_fence(memory_order_seq_cst);
    atomic_store_explicit(&mprec_local.inside, mark, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
}

MPREC_INLINE void release(void)
{
    set_inside(0);
}

/* Whether the recorder was entered again while it ran, as it is by a signal handler. */
MPREC_RARE static bool is_reentry(Event event, uintptr_t mark, uintptr_t stack,
                                  const void *call_site)
{
    Thread *thread = mprec_local.thread;

    if (mprec_unwind_was_left(mark, stack, call_site))
        return false;
    if (event != CLOSING && mark != MPREC_INSIDE_SHIELD && thread != NULL)
        mprec_tally_add(&thread->tree.losses[LOST_TO_SIGNALS], 1);
    return true;
}

/* Returns the calling thread, which must then be released; or NULL if it is not to record. */
MPREC_INLINE Thread *claim(Event event, uintptr_t stack, const void *code, const void *call_site)
{
    uintptr_t mark = atomic_load_explicit(&mprec_local.inside, memory_order_relaxed);
    if (MPREC_UNLIKELY(mark != 0) && is_reentry(event, mark, stack, call_site))
        return NULL;
    set_inside(mprec_unwind_mark(stack, code));

    Thread *thread = atomic_load_explicit(&mprec_local.thread, memory_order_relaxed);
    if (MPREC_UNLIKELY(thread == NULL ||
                       atomic_load_explicit(&thread->gate, memory_order_relaxed) != GATE_OPEN)) {
        thread = event != CLOSING ? mprec_session_admit() : NULL;
        if (thread == NULL)
            release();
    }
    return thread;
}

/* These two are kept out of the hooks, which then save no registers while recording is stopped. */
__attribute__((noinline)) static void enter_function(void *function, void *call_site,
                                                     uintptr_t stack, const void *code)
{
    Thread *thread = claim(OPENING, stack, code, call_site);

    if (thread == NULL)
        return;

    uintptr_t floor = stack;
    if (!mprec_unwind_is_plain_call(thread->top, stack, call_site)) {
        uintptr_t depth = mprec_unwind_depth(thread, stack, call_site);

        floor = mprec_unwind(thread, &(Place){ stack, call_site, code }, depth, stack);
    }
    mprec_thread_open(thread, BY_HOOK, function, (Place){ floor, call_site, code });
    release();
}

__attribute__((noinline)) static void leave_function(void *function, uintptr_t stack,
                                                     const void *code)
{
    Thread *thread = claim(CLOSING, stack, code, NULL);

    if (thread == NULL)
        return;

    Frame *frame = thread->top;
    while (frame->key != function && frame != thread->frames)
        frame--;
    if (frame != thread->frames)
        mprec_thread_close(thread, frame);
    release();
}

ENTRY_POINT void __cyg_profile_func_enter(void *function, void *call_site)
{
    if (is_active())
        enter_function(function, call_site, MPREC_HOST_STACK(), MPREC_HOST_CODE());
}

ENTRY_POINT void __cyg_profile_func_exit(void *function, void *call_site)
{
    (void)call_site;
    if (is_active())
        leave_function(function, MPREC_HOST_STACK(), MPREC_HOST_CODE());
}

ENTRY_POINT mprofc_scope mprofc_private_enter(const Names *site, void *frame, void *return_address)
{
    Thread *thread = CLAIM(OPENING, return_address);

    if (thread == NULL)
        return 0;

    const void *code = MPREC_HOST_CODE();
    uintptr_t floor = (uintptr_t)frame;
    if (floor >= thread->top->place.floor)
        floor = mprec_unwind(thread, &(Place){ floor, return_address, code }, floor,
                             MPREC_HOST_STACK());

    mprofc_scope scope =
        mprec_thread_open(thread, BY_MACRO, site, (Place){ floor, return_address, code });
    release();
    return scope;
}

/* For calls that open no scope of their own in the machine's stack. */
MPREC_INLINE void close_left_scopes(Thread *thread, uintptr_t stack)
{
    static const Place nowhere = { .opener = &nowhere };

    if (MPREC_UNLIKELY(stack > thread->top->place.floor))
        mprec_unwind(thread, &nowhere, stack - 1, stack);
}

ENTRY_POINT mprofc_scope mprofc_begin(const char *name, const char *category, const char *variant)
{
    Thread *thread = CLAIM(OPENING, NULL);

    if (thread == NULL)
        return 0;
    close_left_scopes(thread, MPREC_HOST_STACK());

    /* It may outlive the function that opens it, so it lies where the scope around it does. */
    const Names names = { name, category, variant };
    Place place = { thread->top->place.floor, thread->top->place.call_site, NULL };
    mprofc_scope scope = mprec_thread_open(thread, BY_NAME, &names, place);
    release();
    return scope;
}

ENTRY_POINT void mprofc_end(mprofc_scope scope)
{
    Thread *thread = scope != 0 ? CLAIM(CLOSING, NULL) : NULL;

    if (thread == NULL)
        return;

    Frame *frame = thread->top;
    while (frame->serial > scope)
        frame--;
    if (frame->serial == scope)
        mprec_thread_close(thread, frame);
    release();
}

ENTRY_POINT void mprofc_work(uint64_t amount, const char *unit)
{
    Thread *thread = CLAIM(COUNTING, NULL);

    if (thread == NULL)
        return;
    close_left_scopes(thread, MPREC_HOST_STACK());
    if (thread->top != thread->frames && thread->top->has_node)
        mprec_tree_add_work(&thread->tree, thread->top->node->function, amount,
                            unit != NULL ? unit : "");
    release();
}

ENTRY_POINT void mprofc_count(const char *metric, uint64_t amount)
{
    Thread *thread = metric != NULL && metric[0] != '\0' ? CLAIM(COUNTING, NULL) : NULL;

    if (thread == NULL)
        return;
    close_left_scopes(thread, MPREC_HOST_STACK());
    mprec_tree_count(&thread->tree, thread->top->node, metric, amount);
    release();
}

ENTRY_POINT void mprofc_private_allocated(size_t size)
{
    /* Until the settings are read this is false, which keeps the loader's own calls out. */
    Thread *thread = mprec_settings.measures[METRIC_ALLOCATIONS] ? CLAIM(COUNTING, NULL) : NULL;

    if (thread == NULL)
        return;

    Node *node = thread->top->node;
    mprec_tree_count(&thread->tree, node, mprec_metric_names[METRIC_ALLOCATED_BYTES], size);
    mprec_tree_count(&thread->tree, node, mprec_metric_names[METRIC_ALLOCATIONS], 1);
    release();
}
