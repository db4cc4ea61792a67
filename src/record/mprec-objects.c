/* libelf would read the symbols, but the recorder depends on libc alone. */
#include "mprec-objects.h"

#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FINGERPRINT_SIZE = 1024
};

typedef ElfW(Ehdr) Header;
typedef ElfW(Shdr) Section;
typedef ElfW(Sym) Entry;

typedef struct {
    const char *data;
    size_t size;
} Image;

Counter mprec_generation = 1;
static atomic_uint n_unloading;

/* These bytes are not the program's own variables, so a sanitizer must not watch the reading. */
__attribute__((no_sanitize("address", "thread"))) static uint64_t fingerprint(const void *start)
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
                           .fingerprint = map->l_name[0] != '\0' ? fingerprint(start) : 0 };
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

static Image map_file(const char *path)
{
    int fd = path != NULL ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    Image image = { 0 };
    struct stat status;

    if (fd < 0)
        return image;
    if (fstat(fd, &status) == 0 && status.st_size >= FINGERPRINT_SIZE) {
        void *data = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);

        if (data != MAP_FAILED)
            image = (Image){ data, (size_t)status.st_size };
    }
    close(fd);
    return image;
}

static Image map_object(const Object *object)
{
    if (object->path[0] != '\0')
        return map_file(object->path);

    /* With no loader's address among these, the loader may itself be the file that was run. */
    bool loader_was_run = getauxval(AT_BASE) == 0 && mprec_has_dynamic_loader();
    Image image = map_file(loader_was_run ? NULL : "/proc/self/exe");

    /* That link is gone once the main thread has ended. This one is wrong under Valgrind. */
    if (image.data == NULL && !loader_was_run)
        image = map_file("/proc/thread-self/exe");
    return image.data != NULL ? image : map_file((const char *)getauxval(AT_EXECFN));
}

/* Returns the @count items of @size at @offset, or NULL if the file has no such thing. */
static const void *items_at(Image image, uint64_t offset, uint64_t count, size_t size)
{
    bool aligned = size == 1 || offset % sizeof(void *) == 0;

    if (!aligned || offset > image.size || count > (image.size - offset) / size)
        return NULL;
    return image.data + offset;
}

static void walk_table(Image image, const Section *table, const Section *names,
                       void (*visit)(const Symbol *symbol, void *data), void *data)
{
    size_t count = table->sh_size / sizeof(Entry);
    const Entry *entries = items_at(image, table->sh_offset, count, sizeof(Entry));
    const char *text = items_at(image, names->sh_offset, names->sh_size, 1);
    const char *file = "";

    if (entries == NULL || text == NULL || names->sh_size == 0 || text[names->sh_size - 1] != '\0')
        return;
    for (const Entry *entry = entries; entry < entries + count; entry++) {
        int binding = ELF64_ST_BIND(entry->st_info);
        bool is_static =
            binding == STB_LOCAL && ELF64_ST_VISIBILITY(entry->st_other) == STV_DEFAULT;

        if (entry->st_name >= names->sh_size)
            continue;
        if (ELF64_ST_TYPE(entry->st_info) == STT_FILE) {
            file = text + entry->st_name;
        } else if (ELF64_ST_TYPE(entry->st_info) == STT_FUNC && text[entry->st_name] != '\0') {
            Symbol symbol = { entry->st_value, text + entry->st_name, is_static ? file : "",
                              (binding != STB_LOCAL) + (binding == STB_GLOBAL) };

            visit(&symbol, data);
        }
    }
}

static void walk_image(Image image, void (*visit)(const Symbol *symbol, void *data), void *data)
{
    const Header *header = (const void *)image.data;
    const Section *sections = items_at(image, header->e_shoff, header->e_shnum, sizeof(Section));
    const Section *table = NULL;

    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 || header->e_shentsize != sizeof(Section) ||
        sections == NULL)
        return;
    for (const Section *section = sections; section < sections + header->e_shnum; section++) {
        if (section->sh_type == SHT_SYMTAB || (section->sh_type == SHT_DYNSYM && table == NULL))
            table = section;
    }
    if (table != NULL && table->sh_link < header->e_shnum)
        walk_table(image, table, &sections[table->sh_link], visit, data);
}

void mprec_object_walk(const Object *object, void (*visit)(const Symbol *symbol, void *data),
                       void *data)
{
    Image image = map_object(object);

    if (image.data == NULL)
        return;
    if (object->fingerprint == 0 || object->fingerprint == fingerprint(image.data))
        walk_image(image, visit, data);
    munmap((void *)image.data, image.size);
}
