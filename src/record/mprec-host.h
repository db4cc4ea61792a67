/*
 * Not disturbing the host program. The recorder may be entered from a signal handler or from
 * malloc, so it uses neither malloc nor stdio, and restores errno and the signal mask.
 *
 * Names shared between the recorder's files begin with mprec_, since a static library shows them
 * to the host, and mp_ is taken by libraries such as GMP and MicroPython.
 */
#pragma once
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MPREC_EXPORT __attribute__((visibility("default")))
#define MPREC_HIDDEN __attribute__((visibility("hidden")))
#define MPREC_INLINE static inline __attribute__((always_inline))
#define MPREC_NOINLINE __attribute__((noinline))
#define MPREC_RARE __attribute__((cold, noinline))
#define MPREC_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define MPREC_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* A signal handler sees the accesses before this in order with those after it. */
#define MPREC_SIGNAL_FENCE() atomic_signal_fence(memory_order_seq_cst)

/* Where the recorder knows the layout of the stack, of jmp_buf and of ucontext_t. */
#if defined __x86_64__ && defined __LP64__
#define MPREC_X86_64
#endif

/* Other models of thread-local storage call malloc on a thread's first access. */
#define MPREC_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

/* A number that one thread changes and any may read. */
typedef _Atomic uint64_t Counter;

MPREC_INLINE void mprec_counter_set(Counter *counter, uint64_t value)
{
    atomic_store_explicit(counter, value, memory_order_release);
}

/* No signal handler can come between load and store. On x86-64 that needs no lock prefix. */
MPREC_INLINE void mprec_counter_add(Counter *counter, uint64_t amount)
{
#ifdef MPREC_X86_64
    __asm__ volatile("addq %1, %0" : "+m"(*(uint64_t *)counter) : "er"(amount) : "cc");
#else
    atomic_fetch_add_explicit(counter, amount, memory_order_release);
#endif
}

/* Inside a guard, signals are blocked and the thread cannot be cancelled. */
typedef struct {
    sigset_t signals;
    int cancel_state;
    int error_number;
} Guard;

void mprec_guard_enter(Guard *guard);

/* Also puts errno back. */
void mprec_guard_leave(const Guard *guard);

/*
 * Returns 0 or an error number, and raises neither SIGPIPE nor SIGXFSZ. It gives up on a
 * non-blocking @fd that stays full for @timeout milliseconds, unless that is -1.
 */
int mprec_write_all(int fd, const char *data, size_t size, int timeout);

/* Reads the start of a file as a string, which is empty on failure. */
void mprec_read_start(const char *path, char *buffer, size_t size);

/* False in a program that was linked with -static. */
bool mprec_has_dynamic_loader(void);

/* Gives the calling thread a signal stack, unless it has one. Returns that, or NULL. */
void *mprec_signal_stack_new(void);

/* On the same thread. @pages may be NULL. */
void mprec_signal_stack_free(void *pages);
