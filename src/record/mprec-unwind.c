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

bool mprec_unwind_was_left(uintptr_t mark, uintptr_t stack, const void *call_site)
{
    if (mark == MPREC_INSIDE_SHIELD)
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
    const Place *top = &thread->top->place;

    if (top->floor == UINTPTR_MAX || (stack == top->floor && call_site == top->call_site))
        return stack;
    return find_return_address(stack, thread->frames[1].place.floor, call_site);
}

/* Returns the innermost frame that is still open. */
static Frame *find_survivor(Frame *top, const Place *place, uintptr_t depth, uintptr_t stack)
{
    while (depth >= top->place.floor &&
           (place->call_site != top->place.call_site || stack > top->place.floor))
        top--;

    /* In one call of a machine function, no instruction can have two scopes open. */
    if (depth >= top->place.floor) {
        for (Frame *frame = top; frame->place.floor == top->place.floor; frame--) {
            if (frame->place.opener == place->opener)
                return frame - 1;
        }
    }
    return top;
}

uintptr_t mprec_unwind(Thread *thread, const Place *place, uintptr_t depth, uintptr_t stack)
{
    Frame *survivor = find_survivor(thread->top, place, depth, stack);

    if (survivor != thread->top) {
        if (is_on_signal_stack())
            return place->floor;
        mprec_thread_close(thread, survivor + 1);
    }
    return depth >= survivor->place.floor ? survivor->place.floor : place->floor;
}
