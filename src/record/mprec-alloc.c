/*
 * libmprofc-record-alloc: wraps the allocation functions, counts each call that succeeds, and
 * passes it to the allocator that the program would have had. free needs no wrapper.
 */
#include "mprec-alloc.h"

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

const char mprofc_private_sees_malloc = 1;

/* Volatile, since the compiler is told that dlsym never calls back into this file. */
static MPREC_THREAD_LOCAL volatile bool is_looking_up;

/* Before glibc 2.34, dlsym itself asks for memory, but can do without. Then this gives NULL. */
static void *find_next(void *_Atomic *next, const char *name)
{
    void *function = atomic_load_explicit(next, memory_order_relaxed);

    if (function == NULL && !is_looking_up) {
        int error_number = errno;

        is_looking_up = true;
        *next = function = dlsym(RTLD_NEXT, name);
        is_looking_up = false;
        errno = error_number;
    }
    return function;
}

static void *counted(void *memory, size_t size)
{
    if (memory != NULL)
        mprofc_private_allocated(size);
    return memory;
}

/* Defines the function @name, which returns @size new bytes. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the parameters come in parentheses */
#define WRAP(name, parameters, arguments, size)                                                    \
    MPREC_EXPORT void *name parameters                                                             \
    {                                                                                              \
        static void *_Atomic next;                                                                 \
        __typeof__(name) *call = find_next(&next, #name);                                          \
                                                                                                   \
        return call != NULL ? counted(call arguments, size) : NULL;                                \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

WRAP(malloc, (size_t size), (size), size)
WRAP(calloc, (size_t count, size_t size), (count, size), (count * size))
WRAP(realloc, (void *memory, size_t size), (memory, size), size)
WRAP(aligned_alloc, (size_t alignment, size_t size), (alignment, size), size)
WRAP(memalign, (size_t alignment, size_t size), (alignment, size), size)
WRAP(valloc, (size_t size), (size), size)

MPREC_EXPORT int posix_memalign(void **out_memory, size_t alignment, size_t size)
{
    static void *_Atomic next;
    __typeof__(posix_memalign) *call = find_next(&next, "posix_memalign");
    int error = call != NULL ? call(out_memory, alignment, size) : ENOMEM;

    if (error == 0)
        counted(*out_memory, size);
    return error;
}
