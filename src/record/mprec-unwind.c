#include "mprec-unwind.h"

#include <errno.h>

/* A handler's own stack may lie above the thread's, so there depth proves nothing. */
static bool is_on_signal_stack(void)
{
    int error_number = errno;
    stack_t stack;
    bool on = sigaltstack(NULL, &stack) == 0 && (stack.ss_flags & SS_ONSTACK);

    errno = error_number;
    return on;
}

/*
 * Returns where a function's return address is kept, if that is below @limit. The search ends
 * within the function's own frame, since the address came from there.
 */
static uintptr_t find_return_address(uintptr_t stack, uintptr_t limit, const void *call_site)
{
#ifdef MPREC_READS_STACK
    while (stack < limit && mprec_unwind_word_below(stack + sizeof(void *)) != call_site)
        stack += sizeof(void *);
#else
    (void)limit;
    (void)call_site;
#endif
    return stack;
}

bool mprec_unwind_was_abandoned(uintptr_t mark, uintptr_t stack, const void *call_site)
{
    if (mark == MPREC_INSIDE_GUARD)
        return false;
#ifdef MPREC_READS_STACK
    uintptr_t marked_stack = mark << 16 >> 16;

    if (mark != mprec_unwind_mark(marked_stack, mprec_unwind_word_below(marked_stack)))
        return true;
    mark = marked_stack;
#endif
    if (call_site != NULL)
        stack = find_return_address(stack, mark, call_site);
    return stack >= mark && !is_on_signal_stack();
}

uintptr_t mprec_unwind_depth(const Thread *thread, uintptr_t stack, const void *call_site)
{
    const Position *top = &thread->top->position;

    if (top->address == UINTPTR_MAX || (stack == top->address && call_site == top->call_site))
        return stack;
    return find_return_address(stack, thread->frames[1].position.address, call_site);
}

/* Returns the innermost frame that is still open. */
static Frame *find_survivor(Frame *top, const Position *position, uintptr_t depth, uintptr_t stack)
{
    while (depth >= top->position.address &&
           (position->call_site != top->position.call_site || stack > top->position.address))
        top--;

    /* In one call of a machine function, no instruction can have two scopes open. */
    if (depth >= top->position.address) {
        for (Frame *frame = top; frame->position.address == top->position.address; frame--) {
            if (frame->position.instruction == position->instruction)
                return frame - 1;
        }
    }
    return top;
}

uintptr_t mprec_unwind(Thread *thread, const Position *position, uintptr_t depth, uintptr_t stack)
{
    Frame *survivor = find_survivor(thread->top, position, depth, stack);

    if (survivor != thread->top) {
        if (is_on_signal_stack())
            return position->address;
        mprec_thread_close(thread, survivor + 1);
    }
    return depth >= survivor->position.address ? survivor->position.address : position->address;
}
