/*
 * Lets a C or C++ program write its own profile, for mprofc to read. See mprofc-record(3).
 *
 * Every function here may be called from any thread, and leaves errno as it was. With
 * MPROFC_DISABLE defined, it all compiles to nothing and no argument is evaluated.
 */
#ifndef MPROFC_RECORD_H
#define MPROFC_RECORD_H

#include <stddef.h>
#include <stdint.h>

/* Identifies one open scope of one thread. 0 means none. */
typedef uint64_t mprofc_scope;

typedef enum {
    MPROFC_ALL_THREADS = 0,
    MPROFC_THIS_THREAD = 1
} mprofc_threads;

/* Records the rest of the enclosing block as a call of @name, which is a constant string. */
#define MPROFC_SCOPE(name) MPROFC_SCOPE_FULL(name, NULL, NULL)

#ifndef MPROFC_DISABLE

/* The same, with a category and a variant: constant strings, or NULL. */
#define MPROFC_SCOPE_FULL(name, category, variant)                                                 \
    MPROFC_PRIVATE_EXPAND(__COUNTER__, name, category, variant)

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Opens a scope whose names are made at run time. They are copied; the last two may be NULL. */
mprofc_scope mprofc_begin(const char *name, const char *category, const char *variant);

/* Closes @scope, and any that were opened inside it. Does nothing if it is not open. */
void mprofc_end(mprofc_scope scope);

/* Says that the innermost scope got @amount of work done, in a @unit such as "bytes". */
void mprofc_work(uint64_t amount, const char *unit);

/* Charges @amount events to the innermost scope, in a metric of the program's own. */
void mprofc_count(const char *metric, uint64_t amount);

/*
 * Recording is on from the program's start. If mprofc_start comes before any mprofc_stop, it
 * first stops that recording and discards it. Only scopes opened after a start are recorded.
 */
void mprofc_start(mprofc_threads threads);
void mprofc_stop(mprofc_threads threads);

/* Discards all that any thread has recorded, open scopes included. */
void mprofc_reset(void);

/*
 * Writes all that has been recorded to @path, or for NULL to the file that is written at exit.
 * Returns 0, or an error number such as EACCES.
 */
int mprofc_write(const char *path);

/* From here on is what the macros expand to. Programs do not name any of it. */

struct mprofc_private_site {
    const char *name;
    const char *category;
    const char *variant;
};

extern int mprofc_private_active;
mprofc_scope mprofc_private_enter(const struct mprofc_private_site *site, void *frame,
                                  void *return_address);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

__attribute__((__always_inline__, __no_instrument_function__, __unused__)) static __inline__ void
mprofc_private_leave(const mprofc_scope *scope)
{
    if (*scope != 0)
        mprofc_end(*scope);
}

/* C++ would otherwise accept a name that varies, and keep its first value for good. */
#if defined __cplusplus && __cplusplus >= 201103L
#define MPROFC_PRIVATE_CONSTANT constexpr
#else
#define MPROFC_PRIVATE_CONSTANT const
#endif

#define MPROFC_PRIVATE_EXPAND(id, name, category, variant)                                         \
    MPROFC_PRIVATE_SCOPE(id, name, category, variant)
#define MPROFC_PRIVATE_SCOPE(id, name, category, variant)                                          \
    static MPROFC_PRIVATE_CONSTANT struct mprofc_private_site mprofc_site_##id = { name, category, \
                                                                                   variant };      \
    __attribute__((__cleanup__(mprofc_private_leave), __unused__))                                 \
    const mprofc_scope mprofc_scope_##id =                                                         \
        __atomic_load_n(&mprofc_private_active, __ATOMIC_RELAXED)                                  \
            ? mprofc_private_enter(&mprofc_site_##id, __builtin_frame_address(0),                  \
                                   __builtin_return_address(0))                                    \
            : 0

#else /* MPROFC_DISABLE */

/* Arguments count as used, and results may be ignored, so that neither draws a warning. */
#define MPROFC_PRIVATE_USE(a, b, c) ((void)sizeof((void)(a), (void)(b), (void)(c), 0))
#define MPROFC_PRIVATE_ZERO(type, a, b, c)                                                         \
    (__extension__({                                                                               \
        MPROFC_PRIVATE_USE(a, b, c);                                                               \
        (type)0;                                                                                   \
    }))

#define MPROFC_SCOPE_FULL(name, category, variant) MPROFC_PRIVATE_USE(name, category, variant)
#define mprofc_begin(name, category, variant)                                                      \
    MPROFC_PRIVATE_ZERO(mprofc_scope, name, category, variant)
#define mprofc_end(scope) MPROFC_PRIVATE_USE(scope, 0, 0)
#define mprofc_work(amount, unit) MPROFC_PRIVATE_USE(amount, unit, 0)
#define mprofc_count(metric, amount) MPROFC_PRIVATE_USE(metric, amount, 0)
#define mprofc_start(threads) MPROFC_PRIVATE_USE(threads, 0, 0)
#define mprofc_stop(threads) MPROFC_PRIVATE_USE(threads, 0, 0)
#define mprofc_reset() ((void)0)
#define mprofc_write(path) MPROFC_PRIVATE_ZERO(int, path, 0, 0)

#endif /* MPROFC_DISABLE */
#endif /* MPROFC_RECORD_H */
