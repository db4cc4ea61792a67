/* A coroutine may resume on another thread, so the saved scopes are under the session's lock. */
#include "mprec-coroutine.h"

#include "mprec-session.h"
#include "mprec-unwind.h"

#include <ucontext.h>

enum {
    MAX_ENTRY_FRAME = 1024 /* what makecontext puts at the top of a new stack is smaller */
};

/* It is kept for the next context at that address, so abandoned coroutines do not pile up. */
typedef struct {
    Link link;
    const void *owner; /* a ucontext_t; or a Thread, for the last state of its own stack */
    uintptr_t stack_pointer;
    const void *code;
    Stack stack;
    uint64_t tree_id;
    uint64_t epoch;
    Scope *scopes;
    size_t n_scopes, capacity;
} Suspended;

static Suspended *find(const void *owner)
{
    for (Link *link =
             mprec_table_chain(&mprec_session.suspended, mprec_hash_word(0, (uintptr_t)owner));
         link != NULL; link = link->next) {
        if (((Suspended *)link)->owner == owner)
            return (Suspended *)link;
    }
    return NULL;
}

/* Returns the record of @owner, with room for @n_scopes; or NULL. */
static Suspended *reserve(const void *owner, size_t n_scopes)
{
    Suspended *saved = find(owner);

    if (saved == NULL) {
        saved = mprec_arena_alloc(&mprec_session.arena, sizeof *saved);
        if (saved == NULL || !mprec_table_add(&mprec_session.suspended, &saved->link,
                                              mprec_hash_word(0, (uintptr_t)owner)))
            return NULL;
        saved->owner = owner;
    }
    saved->n_scopes = 0;
    if (saved->capacity < n_scopes) {
        size_t capacity = 2 * saved->capacity + n_scopes;
        Scope *scopes = mprec_arena_alloc(&mprec_session.arena, capacity * sizeof *scopes);

        if (scopes == NULL)
            return NULL;
        saved->scopes = scopes;
        saved->capacity = capacity;
    }
    return saved;
}

static void save(Thread *thread, const void *owner, uintptr_t stack, const void *code)
{
    size_t n_scopes = 0;

    for (const Frame *frame = thread->top; frame != &thread->base; frame = frame->outer)
        n_scopes++;

    Suspended *saved = reserve(owner, n_scopes);
    if (saved == NULL) {
        thread->tree.has_lost[LOST_TO_MEMORY] = true;
        return;
    }
    saved->stack_pointer = stack;
    saved->code = code;
    saved->stack = thread->stack;
    saved->tree_id = thread->tree.id;
    saved->epoch = mprec_session.epoch;
    for (const Frame *frame = &thread->base; frame != thread->top; frame = frame->inner)
        saved->scopes[saved->n_scopes++] = frame->inner->scope;
}

/* @saved may be NULL, for a stack with no scopes. */
static void restore(Thread *thread, Stack stack, const Suspended *saved)
{
    mprec_thread_drop_scopes(thread);
    thread->stack = stack;
    if (saved == NULL || saved->epoch != mprec_session.epoch)
        return;
    for (size_t i = 0; i < saved->n_scopes; i++)
        mprec_thread_reopen(thread, &saved->scopes[i], saved->tree_id != thread->tree.id);
}

static bool is_coroutine(const Stack *stack)
{
    return stack->low != 0;
}

static void enter_context(Thread *thread, const ucontext_t *context, uintptr_t stack)
{
#ifdef MPREC_X86_64
    uintptr_t target = (uintptr_t)context->uc_mcontext.gregs[REG_RSP];
    const void *code = (const void *)context->uc_mcontext.gregs[REG_RIP];
#else
    uintptr_t target = 0; /* no switch is intercepted here */
    const void *code = NULL;
#endif
    const Stack own = { (uintptr_t)context->uc_stack.ss_sp, context->uc_stack.ss_size,
                        context->uc_link };
    const Suspended *saved = find(context);

    if (saved != NULL && saved->stack_pointer == target && saved->code == code) {
        restore(thread, saved->stack, saved);
    } else if (is_coroutine(&thread->stack) && mprec_stack_holds(&thread->stack, target)) {
        mprec_unwind_jump(thread, stack, target);
    } else if (is_coroutine(&own) && own.low + own.size - target < MAX_ENTRY_FRAME) {
        restore(thread, own, NULL);
    } else {
        /* It came from getcontext, and so is like the target of a longjmp. */
        if (is_coroutine(&thread->stack))
            restore(thread, MPREC_OWN_STACK, find(thread));
        mprec_unwind_jump(thread, stack, target);
    }
}

void mprec_coroutine_switch(Thread *thread, const void *from, const void *to, uintptr_t stack,
                            const void *code)
{
    Lock held;

    mprec_thread_charge(thread);
    mprec_session_lock(&held);
    if (thread->state == RECORDING) {
        if (from != NULL)
            save(thread, from, stack, code);
        if (!is_coroutine(&thread->stack))
            save(thread, thread, stack, code);
        enter_context(thread, to, stack);
    }
    mprec_thread_skip_time(thread);
    mprec_session_unlock(&held);
}

void mprec_coroutine_leave(Thread *thread, uintptr_t stack)
{
    Lock held;

    mprec_session_lock(&held);

    const Suspended *successor = find(thread->stack.successor);
    if (successor != NULL && is_coroutine(&successor->stack) &&
        mprec_stack_holds(&successor->stack, stack))
        restore(thread, successor->stack, successor);
    else
        restore(thread, MPREC_OWN_STACK, find(thread));
    mprec_session_unlock(&held);
}
