#include "mprec-symbols.h"

#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef ElfW(Ehdr) Header;
typedef ElfW(Shdr) Section;
typedef ElfW(Sym) Entry;

typedef struct {
    const char *data;
    size_t size;
} Image;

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
                       SymbolVisitor *visit, void *data)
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

static void walk_image(Image image, SymbolVisitor *visit, void *data)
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

void mprec_symbols_walk(const Object *object, SymbolVisitor *visit, void *data)
{
    Image image = map_object(object);

    if (image.data == NULL)
        return;
    if (object->fingerprint == 0 || object->fingerprint == mprec_fingerprint(image.data))
        walk_image(image, visit, data);
    munmap((void *)image.data, image.size);
}
