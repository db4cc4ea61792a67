/*
 * Wrappers for the functions of libc that leave a scope, a stack or a process without passing a
 * hook: longjmp, swapcontext, exec, _exit and dlclose. Each notes what is about to happen, and then
 * calls the function that the program would have called. In a copy of the library that is not the
 * one that records, they find no state and so only do the latter.
 *
 * All are weak, so that a program may define its own.
 */
#pragma once
#include "mprec-host.h"

#include <setjmp.h>

#define MPREC_WRAPPER __attribute__((visibility("default"), weak, no_instrument_function))

typedef enum {
    NEXT_LONGJMP,
    NEXT_CHECKED_LONGJMP,
    NEXT_SWAPCONTEXT,
    NEXT_SETCONTEXT,
    NEXT_EXECVE,
    NEXT_EXIT,
    NEXT_DLCLOSE,
    N_NEXT_FUNCTIONS,
} NextFunction;

/* Looks up the wrapped functions, which a signal handler could not do later. */
void mprec_interpose_start(void);

/* Returns NULL in a program that was linked with -static. */
void *mprec_next(NextFunction function);

/* @stack is the host's stack pointer. */
_Noreturn void mprec_longjmp(NextFunction function, sigjmp_buf target, int value, uintptr_t stack);
