#include "mprec-objects.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

Counter mprec_generation = 1;
static atomic_uint n_unloading;

/* These bytes are not the program's own variables, so a sanitizer must not watch the reading. */
__attribute__((no_sanitize("address", "thread"))) uint64_t mprec_fingerprint(const void *start)
{
    const volatile uint64_t *words = start;
    uint64_t hash = 0;

    for (size_t i = 0; i < FINGERPRINT_SIZE / sizeof *words; i++)
        hash = hash * 0x100000001b3 + words[i];
    return hash | 1;
}

/* Gives the loader's record of the object at @address, and where its first byte is mapped. */
static const struct link_map *find_link_map(const void *address, const void **out_start)
{
#ifdef DLFO_EH_SEGMENT_TYPE
    /* This takes no lock, so it is safe in a signal handler. It came with glibc 2.35. */
    struct dl_find_object found;

    if (_dl_find_object((void *)address, &found) != 0)
        return NULL;
    *out_start = found.dlfo_map_start;
    return found.dlfo_link_map;
#else
    void *map = NULL;
    Dl_info found;

    if (dladdr1(address, &found, &map, RTLD_DL_LINKMAP) == 0)
        return NULL;
    *out_start = found.dli_fbase;
    return map;
#endif
}

/* The program may change its working folder before the symbols are read. */
static const char *copy_path(Arena *arena, const char *path)
{
    if (path[0] == '/' || path[0] == '\0')
        return mprec_arena_copy(arena, path);

    size_t size = PATH_MAX + strlen(path) + 1;
    char *whole = mprec_arena_alloc(arena, size);
    if (whole == NULL || getcwd(whole, PATH_MAX) == NULL)
        return mprec_arena_copy(arena, path);

    memcpy(stpcpy(whole + strlen(whole), "/"), path, strlen(path) + 1);
    return whole;
}

void mprec_objects_begin_unload(void)
{
    n_unloading++;
    mprec_generation++;
}

void mprec_objects_end_unload(void)
{
    n_unloading--;
}

const Counter *mprec_object_generation(const Object *object)
{
    return object != NULL && object->name[0] != '\0' ? &object->generation : &mprec_generation;
}

static Object *add_object(Object **known, Arena *arena, const Object *like)
{
    Object *object = mprec_arena_alloc(arena, sizeof *object);

    if (object == NULL)
        return NULL;
    *object = *like;
    object->next = *known;
    object->name = mprec_arena_copy(arena, like->name);
    object->path = copy_path(arena, like->name);
    return object->name != NULL && object->path != NULL ? (*known = object) : NULL;
}

const Object *mprec_object_find(Object **known, Arena *arena, const void *address)
{
    uint64_t generation = mprec_generation;
    const void *start;
    const struct link_map *map = find_link_map(address, &start);

    if (map == NULL)
        return NULL;

    const Object found = { .name = map->l_name,
                           .bias = map->l_addr,
                           .fingerprint = map->l_name[0] != '\0' ? mprec_fingerprint(start) : 0 };
    Object *object = *known;
    while (object != NULL &&
           (object->bias != found.bias || object->fingerprint != found.fingerprint ||
            strcmp(object->name, found.name) != 0))
        object = object->next;
    if (object == NULL)
        object = add_object(known, arena, &found);

    /* While a dlclose is running, the library may go at any moment, so each call looks again. */
    if (object != NULL && n_unloading == 0)
        mprec_counter_set(&object->generation, generation);
    return object;
}

bool mprec_object_same_file(const Object *a, const Object *b)
{
    if (a == NULL || b == NULL)
        return a == b;
    return a->fingerprint == b->fingerprint && strcmp(a->path, b->path) == 0;
}
