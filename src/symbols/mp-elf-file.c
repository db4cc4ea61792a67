#include "symbols/mp-elf-file.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

static gpointer set_version(gpointer data)
{
    elf_version(EV_CURRENT);
    return data;
}

static void start_libelf(void)
{
    static GOnce started = G_ONCE_INIT;

    g_once(&started, set_version, NULL);
}

Elf *mp_elf_open(const char *path, GError **error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    GElf_Ehdr header;

    if (fd < 0) {
        mp_fail_errno(error, path, "open", errno);
        return NULL;
    }
    start_libelf();

    /* After ELF_C_FDREAD, libelf has the whole file and makes no more use of the descriptor. */
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
    gboolean is_elf = elf != NULL && elf_kind(elf) == ELF_K_ELF &&
                      gelf_getehdr(elf, &header) != NULL && elf_cntl(elf, ELF_C_FDREAD) == 0;
    close(fd);
    if (is_elf)
        return elf;
    elf_end(elf);
    mp_fail_at(error, MP_ERROR_INCOMPATIBLE, (MpPosition){ .path = path },
               "expected an ELF executable, found no whole ELF header");
    return NULL;
}

Elf *mp_elf_open_memory(char *bytes, gsize len)
{
    start_libelf();
    return elf_memory(bytes, len);
}

Elf_Scn *mp_elf_find_section(Elf *elf, const char *name, GElf_Shdr *out_header)
{
    size_t names;

    if (elf == NULL || elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) != NULL;) {
        if (gelf_getshdr(section, out_header) != NULL && out_header->sh_type != SHT_NOBITS &&
            g_strcmp0(elf_strptr(elf, names, out_header->sh_name), name) == 0)
            return section;
    }
    return NULL;
}

Elf_Scn *mp_elf_next_code_section(Elf *elf, Elf_Scn *section, GElf_Shdr *out_header)
{
    while ((section = elf_nextscn(elf, section)) != NULL) {
        if (gelf_getshdr(section, out_header) != NULL &&
            (out_header->sh_flags & SHF_EXECINSTR) != 0)
            break;
    }
    return section;
}

GByteArray *mp_elf_mark_code_sections(Elf *elf)
{
    GByteArray *marks = g_byte_array_new();
    GElf_Shdr header;

    for (Elf_Scn *code = NULL; (code = mp_elf_next_code_section(elf, code, &header)) != NULL;) {
        while (marks->len <= elf_ndxscn(code))
            g_byte_array_append(marks, &(guint8){ marks->len == elf_ndxscn(code) }, 1);
    }
    return marks;
}

void mp_elf_hide_section(Elf *elf, const char *name)
{
    GElf_Shdr header;
    Elf_Scn *section = mp_elf_find_section(elf, name, &header);

    header.sh_type = SHT_NOBITS;
    if (section != NULL)
        gelf_update_shdr(section, &header);
}

MpText mp_elf_section_bytes(Elf_Scn *section)
{
    const Elf_Data *data = section != NULL ? elf_rawdata(section, NULL) : NULL;

    return data != NULL && data->d_buf != NULL ? (MpText){ data->d_buf, data->d_size }
                                               : mp_text(NULL);
}

MpText mp_elf_build_id(Elf *elf)
{
    const void *bytes;
    ssize_t len = dwelf_elf_gnu_build_id(elf, &bytes);

    return len > 0 ? (MpText){ bytes, (gsize)len } : mp_text(NULL);
}

static gboolean has_checksum(Elf *elf, GElf_Word checksum)
{
    size_t size;
    const char *bytes = elf_rawfile(elf, &size);

    return bytes != NULL && crc32_z(0, (const Bytef *)bytes, size) == checksum;
}

/* A file that has a debug link is the stripped program itself, whose build id matches too. */
static Elf *open_if_it_matches(const char *path, MpText id, GElf_Word checksum)
{
    Elf *elf = mp_elf_open(path, NULL);
    GElf_Shdr header;

    if (elf != NULL && mp_elf_find_section(elf, ".gnu_debuglink", &header) == NULL &&
        (id.len > 0 ? mp_text_equal(mp_elf_build_id(elf), id) : has_checksum(elf, checksum)))
        return elf;
    elf_end(elf);
    return NULL;
}

char *mp_build_id_path(const char *root, MpText id, const char *suffix)
{
    GString *path = g_string_append(g_string_new(root), "/.build-id/");

    for (gsize i = 0; i < id.len; i++)
        g_string_append_printf(path, "%02x%s", (guchar)id.data[i], i == 0 ? "/" : "");
    return g_string_free(g_string_append(path, suffix), FALSE);
}

/* libdwfl's own search needs a whole session, and cannot look under another root. */
Elf *mp_elf_open_debug_file(Elf *elf, const char *path, const char *root)
{
    g_autoptr(GPtrArray) places = g_ptr_array_new_with_free_func(g_free);
    MpText id = mp_elf_build_id(elf);
    GElf_Word checksum = 0;
    const char *link = dwelf_elf_gnu_debuglink(elf, &checksum);
    char *real_path = realpath(path, NULL);
    g_autofree char *folder = g_path_get_dirname(real_path != NULL ? real_path : path);
    Elf *found = NULL;

    free(real_path);

    /* Under --symfs, both the file and the root lie in the folder that stands for "/". */
    MpText top = mp_text(root);
    gboolean shares_top =
        mp_text_take_suffix(&top, MP_DEBUG_ROOT) && strncmp(folder, root, top.len) == 0;
    if (id.len > 0)
        g_ptr_array_add(places, mp_build_id_path(root, id, ".debug"));
    if (link != NULL) {
        g_ptr_array_add(places, g_build_filename(folder, link, NULL));
        g_ptr_array_add(places, g_build_filename(folder, ".debug", link, NULL));
        g_ptr_array_add(places,
                        g_build_filename(root, folder + (shares_top ? top.len : 0), link, NULL));
    }
    for (guint i = 0; i < places->len && found == NULL; i++)
        found = open_if_it_matches(places->pdata[i], id, checksum);
    return found;
}
