/*
 * Closing the scopes that a jump has left. longjmp skips their ends, and so does an exception that
 * passes through C, or through functions that Clang instrumented.
 *
 * Most jumps are seen as they happen: see mprec-interpose.h. The others show at the next event,
 * which lies no deeper in the machine's stack than the abandoned scopes did. Scopes in one machine
 * function, inlined functions among them, lie equally deep and have the same return address.
 */
#pragma once
#include "mprec-thread.h"

/* In a function that the host calls: the host's stack pointer, and where the call returns to. */
#define MPREC_HOST_STACK() ((uintptr_t)__builtin_dwarf_cfa())
#define MPREC_HOST_CODE() __builtin_return_address(0)

#ifdef MPREC_X86_64
/*
 * A call keeps its return address just below the caller's stack pointer. This is in assembly, since
 * the word may belong to a frame that a sanitizer has poisoned.
 */
MPREC_INLINE const void *mprec_unwind_word_below(uintptr_t address)
{
    const void *word;

    __asm__ volatile("movq -8(%1), %0" : "=r"(word) : "r"(address));
    return word;
}
#endif

/* A signal handler's own stack may lie anywhere, so there an address proves nothing. */
bool mprec_is_on_signal_stack(void);

/*
 * Closes the scopes that were jumped out of, before one opens at @position. @depth is no higher
 * than where the return address of its machine function is kept, and @stack is the host's stack
 * pointer. Returns the stack address for the new scope.
 */
uintptr_t mprec_unwind(Thread *thread, const Position *position, uintptr_t depth, uintptr_t stack);

/* Returns the depth of an instrumented function whose stack pointer is @stack. */
uintptr_t mprec_unwind_depth(const Thread *thread, uintptr_t stack, const void *call_site);

/*
 * Closes the scope of @function, which is returning, where that may not be the innermost. After a
 * tail call of the hook, @stack is already the stack pointer of the function's caller.
 */
void mprec_unwind_return(Thread *thread, const void *function, uintptr_t stack, bool is_tail_call);

/* Closes @scope if it is open, where it is not the innermost. */
void mprec_unwind_end(Thread *thread, mprofc_scope scope, uintptr_t stack);

/* The host, whose stack pointer is @stack, is jumping to code whose stack pointer is @target. */
void mprec_unwind_jump(Thread *thread, uintptr_t stack, uintptr_t target);

/* After that, for longjmp: a function that calls setjmp is not inlined, but its callees may be. */
void mprec_unwind_inlined(Thread *thread, uintptr_t target);

/* The usual case, in which the function of @top made the call itself. */
MPREC_INLINE bool mprec_unwind_is_plain_call(const Frame *top, uintptr_t stack,
                                             const void *call_site)
{
    uintptr_t address = top->scope.position.address;

#ifdef MPREC_X86_64
    /* An address that is further off may be in a coroutine's stack that has been freed. */
    const uintptr_t near = 4096;

    return address - stack - 1 < near && mprec_unwind_word_below(address) == call_site;
#else
    (void)call_site;
    return stack < address;
#endif
}
