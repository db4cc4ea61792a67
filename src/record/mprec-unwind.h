/*
 * Noticing jumps. longjmp leaves scopes without closing them, and so does an exception that passes
 * through C, or through functions that clang instrumented. The next scope to open shows this, since
 * it lies no deeper in the machine's stack than they did. Scopes in one machine function, inlined
 * functions among them, lie equally deep; they are told by their common return address.
 *
 * A handler can also jump out of the recorder itself, which must then not think it is still busy.
 */
#pragma once
#include "mprec-thread.h"

/* In a function that the host calls: the host's stack pointer, and where the call returns to. */
#define MPREC_HOST_STACK() ((uintptr_t)__builtin_dwarf_cfa())
#define MPREC_HOST_CODE() __builtin_return_address(0)

/* Where a call keeps its return address just below the caller's stack pointer. */
#if defined __x86_64__ && defined __LP64__
#define MPREC_READS_STACK

/* In assembly, since the word may belong to a frame that a sanitizer has poisoned. */
MPREC_INLINE const void *mprec_unwind_word_below(uintptr_t address)
{
    const void *word;

    __asm__ volatile("movq -8(%1), %0" : "=r"(word) : "r"(address));
    return word;
}
#endif

/* The value of Local.inside where no handler can run. */
#define MPREC_INSIDE_GUARD ((uintptr_t)1)

/* The value of Local.inside for one call from the host. It is one word, so one store sets it. */
MPREC_INLINE uintptr_t mprec_unwind_mark(uintptr_t stack, const void *code)
{
#ifdef MPREC_READS_STACK
    return stack | (uintptr_t)code << 48;
#else
    (void)code;
    return stack;
#endif
}

/*
 * Whether the call that left @mark has been jumped out of, as seen from a function whose stack
 * pointer is @stack. @call_site is where that function returns to, or NULL if that is not known.
 */
bool mprec_unwind_was_abandoned(uintptr_t mark, uintptr_t stack, const void *call_site);

/*
 * Closes the scopes that were jumped out of, before one opens at @position. @depth is no higher
 * than where the return address of its machine function is kept, and @stack is the host's stack
 * pointer. Returns the stack address for the new scope.
 */
uintptr_t mprec_unwind(Thread *thread, const Position *position, uintptr_t depth, uintptr_t stack);

/* Returns the depth of an instrumented function whose stack pointer is @stack. */
uintptr_t mprec_unwind_depth(const Thread *thread, uintptr_t stack, const void *call_site);

/* The usual case, in which the function of @top made the call itself. */
MPREC_INLINE bool mprec_unwind_is_plain_call(const Frame *top, uintptr_t stack,
                                             const void *call_site)
{
    uintptr_t address = top->position.address;

#ifdef MPREC_READS_STACK
    /* An address that is further off may be in a coroutine's stack that has been freed. */
    const uintptr_t near = 4096;

    return address - stack - 1 < near && mprec_unwind_word_below(address) == call_site;
#else
    (void)call_site;
    return stack < address;
#endif
}
