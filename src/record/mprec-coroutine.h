/*
 * Coroutines on swapcontext and setcontext. A thread's frames are those of the stack that it is
 * running on. At a switch they are copied away, and those of the other context are copied back.
 */
#pragma once
#include "mprec-thread.h"

/* As for mprec_note_switch. */
void mprec_coroutine_switch(Thread *thread, const void *from, const void *to, uintptr_t stack,
                            const void *code);

/* The thread is found to be at @stack, outside its coroutine, which has returned or jumped away. */
void mprec_coroutine_leave(Thread *thread, uintptr_t stack);
