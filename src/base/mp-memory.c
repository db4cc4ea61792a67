#include "base/mp-memory.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    HUGE_PAGE_THRESHOLD = 4 << 20
};

/* Page faults and TLB misses otherwise take a third of the time on a large graph. */
static gpointer advise_huge_pages(gpointer array, gsize bytes)
{
#ifdef MADV_HUGEPAGE
    if (bytes >= HUGE_PAGE_THRESHOLD) {
        gsize into_page = (guintptr)array % (gsize)sysconf(_SC_PAGESIZE);
        (void)madvise((char *)array - into_page, bytes + into_page, MADV_HUGEPAGE);
    }
#endif
    return array;
}

gpointer mp_array_alloc(gsize count, gsize size)
{
    return advise_huge_pages(g_malloc0_n(MAX(count, 1), size), count * size);
}

gpointer mp_array_reserve(gpointer array, gsize count, gsize size)
{
    return advise_huge_pages(g_realloc_n(array, MAX(count, 1), size), count * size);
}

gpointer mp_array_grow(gpointer array, gsize old_count, gsize count, gsize size)
{
    if (array == NULL)
        return mp_array_alloc(count, size);

    char *grown = mp_array_reserve(array, count, size);
    memset(grown + old_count * size, 0, (count - old_count) * size);
    return grown;
}
