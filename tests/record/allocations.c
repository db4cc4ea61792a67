/* Each way to allocate, in a scope of its own. */
#include <mprofc/record.h>

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#define ALLOCATE(name, call)                                                                       \
    do {                                                                                           \
        MPROFC_SCOPE(name);                                                                        \
        void *volatile memory = (call);                                                            \
        free(memory);                                                                              \
    } while (0)

int main(void)
{
    const char *volatile text = "seven b";
    volatile size_t too_much = SIZE_MAX / 2;
    void *aligned;

    ALLOCATE("malloc", malloc(100));
    ALLOCATE("calloc", calloc(20, 10));
    ALLOCATE("realloc", realloc(strdup(text), 292));
    ALLOCATE("aligned_alloc", aligned_alloc(16, 400));
    ALLOCATE("memalign", memalign(16, 500));
    ALLOCATE("posix_memalign", posix_memalign(&aligned, 16, 600) == 0 ? aligned : NULL);
    ALLOCATE("valloc", valloc(700));
    ALLOCATE("refused", malloc(too_much));
    return 0;
}
