/*
 * The events that the host records. @stack is its stack pointer and @code the instruction that made
 * the call. All of these may be called from a signal handler.
 */
#pragma once
#include "mprec-tree.h"

/* What -finstrument-functions calls, at the start and the end of every function. */
MPREC_EXPORT void __cyg_profile_func_enter(void *function, void *call_site);
MPREC_EXPORT void __cyg_profile_func_exit(void *function, void *call_site);

void mprec_enter_function(void *function, void *call_site, uintptr_t stack, const void *code);
void mprec_leave_function(void *function, void *call_site, uintptr_t stack, const void *code);
mprofc_scope mprec_enter_site(const Names *site, void *frame, void *call_site, uintptr_t stack,
                              const void *code);
mprofc_scope mprec_begin(const Names *names, uintptr_t stack);
void mprec_end(mprofc_scope scope, uintptr_t stack);
void mprec_work(uint64_t amount, const char *unit, uintptr_t stack);
void mprec_count(const char *metric, uint64_t amount, uintptr_t stack);
void mprec_count_allocation(size_t size, uintptr_t stack);

/* The host is about to call longjmp. @target is the stack pointer that it will have, or 0. */
void mprec_note_longjmp(uintptr_t stack, uintptr_t target);

/* The host has caught an exception. */
void mprec_note_catch(uintptr_t stack);

/* The host is about to switch to the ucontext_t @to, and saves @from unless that is NULL. */
void mprec_note_switch(const void *from, const void *to, uintptr_t stack, const void *code);
