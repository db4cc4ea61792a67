#include "mprec-unwind.h"

#include <errno.h>

/* Returns the signal stack if it is in use, and otherwise an empty one. */
static Stack find_signal_stack(void)
{
    int error_number = errno;
    stack_t stack;
    bool is_in_use = sigaltstack(NULL, &stack) == 0 && (stack.ss_flags & SS_ONSTACK);

    errno = error_number;
    return is_in_use ? (Stack){ (uintptr_t)stack.ss_sp, stack.ss_size, NULL } : (Stack){ 0 };
}

bool mprec_is_on_signal_stack(void)
{
    return find_signal_stack().size > 0;
}

static uintptr_t address_of(const Frame *frame)
{
    return frame->scope.position.address;
}

uintptr_t mprec_unwind_depth(const Thread *thread, uintptr_t stack, const void *call_site)
{
    const Position *top = &thread->top->scope.position;

    if (top->address == UINTPTR_MAX || (stack == top->address && call_site == top->call_site))
        return stack;
#ifdef MPREC_X86_64
    /* The search ends within the function's own frame, since the address came from there. */
    while (stack < address_of(thread->base.inner) &&
           mprec_unwind_word_below(stack + sizeof(void *)) != call_site)
        stack += sizeof(void *);
#endif
    return stack;
}

/* Returns the innermost frame that is still open. */
static Frame *find_survivor(Frame *top, const Position *position, uintptr_t depth, uintptr_t stack)
{
    while (depth >= address_of(top) &&
           (position->call_site != top->scope.position.call_site || stack > address_of(top)))
        top = top->outer;

    /* In one call of a machine function, no instruction can have two scopes open. */
    if (depth >= address_of(top)) {
        for (Frame *frame = top; address_of(frame) == address_of(top); frame = frame->outer) {
            if (frame->scope.position.instruction == position->instruction)
                return frame->outer;
        }
    }
    return top;
}

uintptr_t mprec_unwind(Thread *thread, const Position *position, uintptr_t depth, uintptr_t stack)
{
    Frame *survivor = find_survivor(thread->top, position, depth, stack);

    if (survivor != thread->top) {
        if (mprec_is_on_signal_stack())
            return position->address;
        mprec_thread_unwind(thread, survivor);
    }
    return depth >= address_of(survivor) ? address_of(survivor) : position->address;
}

/* Closes the scope of @outermost, and all inside it. */
static void close_scope(Thread *thread, Frame *outermost)
{
    uint64_t now = mprec_thread_charge(thread);

    mprec_thread_unwind(thread, outermost);
    mprec_thread_pop(thread, outermost, now);
}

void mprec_unwind_end(Thread *thread, mprofc_scope scope, uintptr_t stack)
{
    Frame *frame = thread->top;

    while (frame->scope.serial != scope && frame != &thread->base)
        frame = frame->outer;
    if (frame == &thread->base)
        return;

    /* Deeper scopes that the stack no longer reaches were jumped out of. */
    if (address_of(thread->top) < address_of(frame) && address_of(thread->top) < stack)
        mprec_thread_unwind(thread, frame);
    close_scope(thread, frame);
}

/* A recursive function may have abandoned frames inside the one that is returning. */
static Frame *find_returning(Thread *thread, const void *function, uintptr_t stack,
                             bool is_tail_call)
{
    Frame *innermost = thread->top;

    while (innermost->scope.key != function && innermost != &thread->base)
        innermost = innermost->outer;
    if (innermost == &thread->base || (is_tail_call && address_of(innermost) >= stack))
        return NULL;

    Frame *found = innermost;
    for (Frame *frame = innermost; address_of(frame) <= stack; frame = frame->outer) {
        if (frame->scope.key == function && (address_of(frame) < stack) == is_tail_call &&
            address_of(frame) != address_of(found))
            found = frame;
    }
    return found == innermost || mprec_is_on_signal_stack() ? innermost : found;
}

void mprec_unwind_return(Thread *thread, const void *function, uintptr_t stack, bool is_tail_call)
{
    Frame *returning = find_returning(thread, function, stack, is_tail_call);

    if (returning == NULL)
        return;

    /* Only a scope from mprofc_begin can be open here without having been jumped out of. */
    Frame *survivor = returning;
    while (survivor != thread->top && survivor->inner->scope.kind == BY_NAME)
        survivor = survivor->inner;
    mprec_thread_unwind(thread, survivor);
    close_scope(thread, returning);
}

void mprec_unwind_jump(Thread *thread, uintptr_t stack, uintptr_t target)
{
    Frame *survivor = thread->top;

    if (target < stack) {
        Stack handler = find_signal_stack();

        while (mprec_stack_holds(&handler, address_of(survivor)))
            survivor = survivor->outer;
    }
    while (address_of(survivor) < target)
        survivor = survivor->outer;
    mprec_thread_unwind(thread, survivor);
}

void mprec_unwind_inlined(Thread *thread, uintptr_t target)
{
    Frame *first_inlined = NULL, *function = NULL;

    for (Frame *frame = thread->top; address_of(frame) == target; frame = frame->outer) {
        if (frame->scope.kind == BY_HOOK) {
            first_inlined = function;
            function = frame;
        }
    }
    if (first_inlined != NULL)
        mprec_thread_unwind(thread, first_inlined->outer);
}
