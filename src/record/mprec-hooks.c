/* The hot path: every call by which the host records something. None of it takes a lock. */
#include "mprec-alloc.h"
#include "mprec-overhead.h"
#include "mprec-session.h"
#include "mprec-unwind.h"

/* The host's frame is found from these functions' own, so link-time inlining must leave them be. */
#define ENTRY_POINT __attribute__((noinline, no_instrument_function))

#define BEGIN_EVENT(event, call_site)                                                              \
    (is_active() ? begin_event(event, MPREC_HOST_STACK(), MPREC_HOST_CODE(), call_site) : NULL)

/* What -finstrument-functions calls, at the start and the end of every function. */
MPREC_EXPORT void __cyg_profile_func_enter(void *function, void *call_site);
MPREC_EXPORT void __cyg_profile_func_exit(void *function, void *call_site);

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

MPREC_INLINE void end_event(void)
{
    set_inside(0);
}

/* Whether the recorder was entered again while it ran, as it is by a signal handler. */
MPREC_RARE static bool is_reentry(Event event, uintptr_t mark, uintptr_t stack,
                                  const void *call_site)
{
    Thread *thread = mprec_local.thread;

    if (mprec_unwind_was_abandoned(mark, stack, call_site))
        return false;
    if (event != CLOSING && mark != MPREC_INSIDE_GUARD && thread != NULL)
        mprec_counter_add(&thread->tree.losses[LOST_TO_SIGNALS], 1);
    return true;
}

/* Returns the calling thread, and then end_event must follow; or NULL if it is not to record. */
MPREC_INLINE Thread *begin_event(Event event, uintptr_t stack, const void *code,
                                 const void *call_site)
{
    uintptr_t mark = atomic_load_explicit(&mprec_local.inside, memory_order_relaxed);
    if (MPREC_UNLIKELY(mark != 0) && is_reentry(event, mark, stack, call_site))
        return NULL;
    set_inside(mprec_unwind_mark(stack, code));

    Thread *thread = atomic_load_explicit(&mprec_local.thread, memory_order_relaxed);
    if (MPREC_UNLIKELY(thread == NULL ||
                       atomic_load_explicit(&thread->state, memory_order_relaxed) != RECORDING)) {
        thread = event != CLOSING ? mprec_session_resume() : NULL;
        if (thread == NULL)
            end_event();
    }
    return thread;
}

/* These two are kept out of the hooks, which then save no registers while recording is stopped. */
__attribute__((noinline)) static void enter_function(void *function, void *call_site,
                                                     uintptr_t stack, const void *code)
{
    Thread *thread = begin_event(OPENING, stack, code, call_site);

    if (thread == NULL)
        return;

    uintptr_t address = stack;
    if (!mprec_unwind_is_plain_call(thread->top, stack, call_site)) {
        uintptr_t depth = mprec_unwind_depth(thread, stack, call_site);

        address = mprec_unwind(thread, &(Position){ stack, call_site, code }, depth, stack);
    }
    mprec_thread_open(thread, BY_HOOK, function, (Position){ address, call_site, code });
    end_event();
}

__attribute__((noinline)) static void leave_function(void *function, uintptr_t stack,
                                                     const void *code)
{
    Thread *thread = begin_event(CLOSING, stack, code, NULL);

    if (thread == NULL)
        return;

    Frame *frame = thread->top;
    while (frame->key != function && frame != thread->frames)
        frame--;
    if (frame != thread->frames)
        mprec_thread_close(thread, frame);
    end_event();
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
    Thread *thread = BEGIN_EVENT(OPENING, return_address);

    if (thread == NULL)
        return 0;

    const void *code = MPREC_HOST_CODE();
    uintptr_t address = (uintptr_t)frame;
    if (address >= thread->top->position.address)
        address = mprec_unwind(thread, &(Position){ address, return_address, code }, address,
                               MPREC_HOST_STACK());

    mprofc_scope scope =
        mprec_thread_open(thread, BY_MACRO, site, (Position){ address, return_address, code });
    end_event();
    return scope;
}

/* For calls that open no scope of their own in the machine's stack. */
MPREC_INLINE void close_abandoned_scopes(Thread *thread, uintptr_t stack)
{
    static const Position nowhere = { .instruction = &nowhere };

    if (MPREC_UNLIKELY(stack > thread->top->position.address))
        mprec_unwind(thread, &nowhere, stack - 1, stack);
}

ENTRY_POINT mprofc_scope mprofc_begin(const char *name, const char *category, const char *variant)
{
    Thread *thread = BEGIN_EVENT(OPENING, NULL);

    if (thread == NULL)
        return 0;
    close_abandoned_scopes(thread, MPREC_HOST_STACK());

    /* It may outlive the function that opens it, so it lies where the scope around it does. */
    const Names names = { name, category, variant };
    Position position = { thread->top->position.address, thread->top->position.call_site, NULL };
    mprofc_scope scope = mprec_thread_open(thread, BY_NAME, &names, position);
    end_event();
    return scope;
}

ENTRY_POINT void mprofc_end(mprofc_scope scope)
{
    Thread *thread = scope != 0 ? BEGIN_EVENT(CLOSING, NULL) : NULL;

    if (thread == NULL)
        return;

    Frame *frame = thread->top;
    while (frame->serial > scope)
        frame--;
    if (frame->serial == scope)
        mprec_thread_close(thread, frame);
    end_event();
}

ENTRY_POINT void mprofc_work(uint64_t amount, const char *unit)
{
    Thread *thread = BEGIN_EVENT(COUNTING, NULL);

    if (thread == NULL)
        return;
    close_abandoned_scopes(thread, MPREC_HOST_STACK());
    if (thread->top != thread->frames && thread->top->has_node)
        mprec_tree_add_work(&thread->tree, thread->top->node->function, amount,
                            unit != NULL ? unit : "");
    end_event();
}

ENTRY_POINT void mprofc_count(const char *metric, uint64_t amount)
{
    Thread *thread = metric != NULL && metric[0] != '\0' ? BEGIN_EVENT(COUNTING, NULL) : NULL;

    if (thread == NULL)
        return;
    close_abandoned_scopes(thread, MPREC_HOST_STACK());
    mprec_tree_count(&thread->tree, thread->top->node, metric, amount);
    end_event();
}

ENTRY_POINT void mprofc_private_allocated(size_t size)
{
    /* Until the settings are read this is false, which keeps the loader's own calls out. */
    Thread *thread =
        mprec_settings.measures[METRIC_ALLOCATIONS] ? BEGIN_EVENT(COUNTING, NULL) : NULL;

    if (thread == NULL)
        return;

    Node *node = thread->top->node;
    mprec_tree_count(&thread->tree, node, mprec_metric_names[METRIC_ALLOCATED_BYTES], size);
    mprec_tree_count(&thread->tree, node, mprec_metric_names[METRIC_ALLOCATIONS], 1);
    end_event();
}

/* The least that the compiler's instrumentation makes of a function. */
__attribute__((noinline)) static void open_by_hook(void)
{
    static char function;

    __cyg_profile_func_enter(&function, __builtin_return_address(0));
    __cyg_profile_func_exit(&function, __builtin_return_address(0));
}

__attribute__((noinline)) static void open_by_macro(void)
{
    MPROFC_SCOPE("empty");
}

__attribute__((noinline)) static void open_by_name(void)
{
    mprofc_end(mprofc_begin("empty", NULL, NULL));
}

__attribute__((noinline)) static void probe_overhead(ScopeKind kind, int calls)
{
    static void (*const probes[N_SCOPE_KINDS])(void) = { open_by_hook, open_by_macro,
                                                         open_by_name };
    static char function;

    __cyg_profile_func_enter(&function, __builtin_return_address(0));
    for (int i = 0; i < calls; i++)
        probes[kind]();
    __cyg_profile_func_exit(&function, __builtin_return_address(0));
}

__attribute__((constructor(101))) static void on_load(void)
{
    mprec_overhead_probe = probe_overhead;
}
