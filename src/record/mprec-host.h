/*
 * Manners toward the host program. The recorder may be entered from a signal handler or from
 * malloc, so it uses neither malloc nor stdio's streams, and keeps what the host can observe.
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

/* A figure that one thread changes and any may read. It needs no locked instruction. */
typedef _Atomic uint64_t Tally;

MPREC_INLINE uint64_t mprec_tally_get(const Tally *tally)
{
    return atomic_load_explicit(tally, memory_order_acquire);
}

MPREC_INLINE void mprec_tally_set(Tally *tally, uint64_t value)
{
    atomic_store_explicit(tally, value, memory_order_release);
}

MPREC_INLINE void mprec_tally_add(Tally *tally, uint64_t amount)
{
    mprec_tally_set(tally, atomic_load_explicit(tally, memory_order_relaxed) + amount);
}

/* While a shield is up, no handler runs on this thread and it cannot be cancelled. */
typedef struct {
    sigset_t signals;
    int cancel_state;
    int error_number;
} Shield;

void mprec_shield_raise(Shield *shield);

/* Also puts errno back. */
void mprec_shield_lower(const Shield *shield);

/* Returns 0 or an error number, and raises neither SIGPIPE nor SIGXFSZ. */
int mprec_write_all(int fd, const char *data, size_t size);

/* Prints one line on standard error, unless this process has had its one line. */
void mprec_complain(const char *format, ...) __attribute__((format(printf, 1, 2)));
