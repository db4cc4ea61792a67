/*
 * Not disturbing the host program. The recorder may be entered from a signal handler or from
 * malloc, so it uses neither malloc nor stdio's streams, and restores errno and the signal mask.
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
#define MPREC_INLINE static inline __attribute__((always_inline))
#define MPREC_RARE __attribute__((cold, noinline))
#define MPREC_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* Other models of thread-local storage call malloc on a thread's first access. */
#define MPREC_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

/* A number that one thread changes and any may read. It needs no locked instruction. */
typedef _Atomic uint64_t Counter;

MPREC_INLINE void mprec_counter_set(Counter *counter, uint64_t value)
{
    atomic_store_explicit(counter, value, memory_order_release);
}

MPREC_INLINE void mprec_counter_add(Counter *counter, uint64_t amount)
{
    mprec_counter_set(counter, atomic_load_explicit(counter, memory_order_relaxed) + amount);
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

/* Returns 0 or an error number, and raises neither SIGPIPE nor SIGXFSZ. */
int mprec_write_all(int fd, const char *data, size_t size);

/* Prints one line on standard error, unless this process has already printed one. */
void mprec_print_error(const char *format, ...) __attribute__((format(printf, 1, 2)));
