/*
 * libmprofc-record-alloc: wraps the allocation functions, counts each call that succeeds, and
 * passes it to the allocator that the program would have had. free needs no wrapper.
 */
#include "mprec-alloc.h"

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

typedef void *(*TakesSize)(size_t);
typedef void *(*TakesTwoSizes)(size_t, size_t);
typedef void *(*Resizes)(void *, size_t);
typedef int (*Fills)(void **, size_t, size_t);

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

MPREC_EXPORT void *malloc(size_t size)
{
    static void *_Atomic next;
    TakesSize call = (TakesSize)find_next(&next, "malloc");

    return call != NULL ? counted(call(size), size) : NULL;
}

MPREC_EXPORT void *calloc(size_t count, size_t size)
{
    static void *_Atomic next;
    TakesTwoSizes call = (TakesTwoSizes)find_next(&next, "calloc");

    return call != NULL ? counted(call(count, size), count * size) : NULL;
}

MPREC_EXPORT void *realloc(void *memory, size_t size)
{
    static void *_Atomic next;
    Resizes call = (Resizes)find_next(&next, "realloc");

    return call != NULL ? counted(call(memory, size), size) : NULL;
}

MPREC_EXPORT void *aligned_alloc(size_t alignment, size_t size)
{
    static void *_Atomic next;
    TakesTwoSizes call = (TakesTwoSizes)find_next(&next, "aligned_alloc");

    return call != NULL ? counted(call(alignment, size), size) : NULL;
}

MPREC_EXPORT void *memalign(size_t alignment, size_t size)
{
    static void *_Atomic next;
    TakesTwoSizes call = (TakesTwoSizes)find_next(&next, "memalign");

    return call != NULL ? counted(call(alignment, size), size) : NULL;
}

MPREC_EXPORT void *valloc(size_t size)
{
    static void *_Atomic next;
    TakesSize call = (TakesSize)find_next(&next, "valloc");

    return call != NULL ? counted(call(size), size) : NULL;
}

MPREC_EXPORT int posix_memalign(void **out_memory, size_t alignment, size_t size)
{
    static void *_Atomic next;
    Fills call = (Fills)find_next(&next, "posix_memalign");
    int error = call != NULL ? call(out_memory, alignment, size) : ENOMEM;

    if (error == 0)
        counted(*out_memory, size);
    return error;
}
