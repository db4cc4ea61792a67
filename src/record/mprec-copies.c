#include "mprec-copies.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

static const char NOTE_NAME[] = "mprofc" RECORDER_VERSION;

static size_t round_up(size_t size, size_t alignment)
{
    return (size + alignment - 1) & ~(alignment - 1);
}

static const Recorder *search_notes(const char *start, size_t size, size_t alignment)
{
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
        const ElfW(Nhdr) *note = (const void *)(start + at);
        size_t content = round_up(at + sizeof *note + note->n_namesz, alignment);

        at = round_up(content + note->n_descsz, alignment);
        if (at <= size && note->n_namesz == sizeof NOTE_NAME &&
            memcmp(note + 1, NOTE_NAME, sizeof NOTE_NAME) == 0) {
            const int32_t *offset = (const void *)(start + content);

            return (const Recorder *)((uintptr_t)offset + (uintptr_t)(intptr_t)*offset);
        }
    }
    return NULL;
}

static int search_object(struct dl_phdr_info *object, size_t size, void *data)
{
    const Recorder **found = data;

    (void)size;
    for (int i = 0; i < object->dlpi_phnum && *found == NULL; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];

        if (segment->p_type == PT_NOTE)
            *found = search_notes((const char *)(object->dlpi_addr + segment->p_vaddr),
                                  segment->p_memsz, segment->p_align == 8 ? 8 : 4);
    }
    return *found != NULL;
}

const Recorder *mprec_copies_find_first(void)
{
    const Recorder *found = NULL;

    dl_iterate_phdr(search_object, &found);
    return found;
}

void mprec_copies_pin(void)
{
    struct link_map *map = NULL;
    Dl_info info;

    if (!mprec_has_dynamic_loader() ||
        dladdr1(NOTE_NAME, &info, (void **)&map, RTLD_DL_LINKMAP) == 0 || map->l_name[0] == '\0')
        return;

    /* Naming dlopen here would draw a warning from every link with -static. */
    __typeof__(dlopen) *open_library = dlsym(RTLD_DEFAULT, "dlopen");
    if (open_library != NULL)
        open_library(map->l_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}
