#include "symbols/symbolizer/mp-object-files.h"

#include "base/mp-cursor.h"
#include "symbols/mp-elf-file.h"

#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

struct MpObjectFiles {
    MpRecordedMachine machine;
    char *root;  /* of the recorded machine's files; "" without --symfs */
    char *cache; /* perf's build-id cache */
    GBytes *vdso;
    gboolean is_same_release;
};

/* Returns: (transfer full) (nullable): buildid.dir in one of perf's configuration files. */
static char *configured_cache(const char *path)
{
    g_autofree char *contents = NULL;
    gboolean in_section = FALSE;
    MpText found = { 0 };

    g_file_get_contents(path, &contents, NULL, NULL);
    for (MpText rest = mp_text(contents); rest.len > 0;) {
        MpText value = mp_text_trim(mp_text_take_line(&rest));

        if (mp_text_has_prefix(value, "["))
            in_section = mp_text_has_prefix(value, "[buildid]");
        else if (in_section && mp_text_is(mp_text_trim(mp_text_take_field(&value, '=')), "dir"))
            found = mp_text_trim(value);
    }
    if (mp_text_take_prefix(&found, "\""))
        found = mp_text_take_field(&found, '"');
    return found.len > 0 ? mp_text_dup(found) : NULL;
}

char *mp_find_build_id_cache(void)
{
    g_autofree char *own_config = g_build_filename(g_get_home_dir(), ".perfconfig", NULL);
    const char *only_config = g_getenv("PERF_CONFIG");
    char *cache = configured_cache(only_config != NULL ? only_config : own_config);

    if (cache == NULL && only_config == NULL)
        cache = configured_cache("/etc/perfconfig");
    return cache != NULL ? cache : g_build_filename(g_get_home_dir(), ".debug", NULL);
}

/* Returns: (transfer full) (nullable). The vDSO ends with its section headers. */
static GBytes *copy_own_vdso(void)
{
    const Elf64_Ehdr *header = GSIZE_TO_POINTER(getauxval(AT_SYSINFO_EHDR));

    if (header == NULL || header->e_ident[EI_CLASS] != ELFCLASS64)
        return NULL;
    return g_bytes_new(header, header->e_shoff + (gsize)header->e_shnum * header->e_shentsize);
}

MpObjectFiles *mp_object_files_new(const MpRecordedMachine *machine)
{
    MpObjectFiles *files = g_new(MpObjectFiles, 1);
    struct utsname host;

    uname(&host);
    *files = (MpObjectFiles){
        .machine = *machine,
        .root =
            machine->symfs != NULL ? g_canonicalize_filename(machine->symfs, NULL) : g_strdup(""),
        .cache = mp_find_build_id_cache(),
        .vdso = copy_own_vdso(),
        .is_same_release = g_strcmp0(machine->kernel_release, host.release) == 0,
    };
    return files;
}

void mp_object_files_free(MpObjectFiles *files)
{
    g_free(files->root);
    g_free(files->cache);
    g_bytes_unref(files->vdso);
    g_free(files);
}

char *mp_object_files_path(const MpObjectFiles *files, const char *path)
{
    return g_build_filename(files->root, path, NULL);
}

static gboolean has_build_id(Elf *elf, const MpBuildId *wanted)
{
    MpBuildId id = mp_build_id(mp_elf_build_id(elf));

    return mp_build_id_equal(&id, wanted);
}

/* Adds the places of @leaf, such as "elf", in the user's cache and in one under --symfs. */
static void add_cached(const MpObjectFiles *files, const MpBuildId *id, const char *leaf,
                       GStrvBuilder *places)
{
    g_autofree char *copied_cache = mp_object_files_path(files, "/.debug");
    const char *caches[] = { files->cache, files->machine.symfs != NULL ? copied_cache : NULL };
    MpText bytes = { (const char *)id->bytes, id->len };

    for (gsize i = 0; id->len > 0 && i < G_N_ELEMENTS(caches) && caches[i] != NULL; i++) {
        g_autofree char *suffix = g_strconcat("/", leaf, NULL);
        g_autofree char *path = mp_build_id_path(caches[i], bytes, suffix);

        g_strv_builder_add(places, path);
    }
}

/* Opening a device can have effects, and a recording may name any path. */
static Elf *open_regular(const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) ? mp_elf_open(path, NULL) : NULL;
}

static MpObjectFile open_first_with_id(GStrvBuilder *places, const MpBuildId *id)
{
    g_auto(GStrv) paths = g_strv_builder_end(places);

    for (char **path = paths; *path != NULL; path++) {
        Elf *elf = open_regular(*path);

        if (elf != NULL && has_build_id(elf, id))
            return (MpObjectFile){ MP_OBJECT_FOUND, elf, g_strdup(*path) };
        elf_end(elf);
    }
    return (MpObjectFile){ MP_OBJECT_MISSING };
}

/* Asks the debuginfod servers that the user has named, if any, through libdwfl. */
static MpObjectFile download(const MpBuildId *id, gboolean wants_debug)
{
    static const Dwfl_Callbacks CALLBACKS = { .find_elf = dwfl_build_id_find_elf,
                                              .find_debuginfo = dwfl_standard_find_debuginfo };
    g_autoptr(GStrvBuilder) places = g_strv_builder_new();
    g_autofree char *path = NULL;
    Elf *elf = NULL;

    if (id->len == 0 || mp_text(g_getenv("DEBUGINFOD_URLS")).len == 0)
        return (MpObjectFile){ MP_OBJECT_MISSING };

    Dwfl *session = dwfl_begin(&CALLBACKS);
    Dwfl_Module *module = dwfl_report_module(session, "", 0, 1);
    dwfl_module_report_build_id(module, id->bytes, id->len, 0);

    int fd = wants_debug ? dwfl_standard_find_debuginfo(module, NULL, "", 0, NULL, NULL, 0, &path)
                         : dwfl_build_id_find_elf(module, NULL, "", 0, &path, &elf);
    g_autofree char *by_descriptor = g_strdup_printf("/proc/self/fd/%d", fd);
    g_strv_builder_add(places, by_descriptor);

    MpObjectFile file = open_first_with_id(places, id);
    elf_end(elf);
    if (fd >= 0)
        close(fd);
    dwfl_end(session);
    return file;
}

static gint64 nanoseconds(struct timespec time)
{
    return (gint64)time.tv_sec * 1000000000 + time.tv_nsec;
}

/*
 * A linker makes a new file, which may get the old one's inode number but not its generation.
 * A copy over the old file keeps both, and moves its times. A new hard link, such as perf makes
 * for its cache, moves the time of the last status change too, and says nothing of the content.
 */
static gboolean is_unchanged(const MpObjectFiles *files, const MpObjectId *id, const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    gint64 end = files->machine.end_time;
    struct stat status;
    long generation = 0;

    if (fd < 0)
        return FALSE;

    gboolean has_status = fstat(fd, &status) == 0;
    gboolean has_generation = id->generation != 0 && ioctl(fd, FS_IOC_GETVERSION, &generation) == 0;
    close(fd);

    /* An overlay file system uses the high bits of inode numbers for itself. */
    return has_status && (id->inode == 0 || (guint32)id->inode == (guint32)status.st_ino) &&
           (!has_generation || (guint32)id->generation == (guint32)generation) &&
           nanoseconds(status.st_nlink > 1 ? status.st_mtim : status.st_ctim) <= end;
}

/* Files under --symfs are copies, so their inodes and times mean nothing. */
static MpObjectFile open_program(const MpObjectFiles *files, const MpObjectId *id)
{
    g_autofree char *path = mp_object_files_path(files, id->name);
    Elf *elf = open_regular(path);
    MpObjectStatus status = MP_OBJECT_FOUND;

    if (elf == NULL)
        status = MP_OBJECT_MISSING;
    else if (id->build_id.len > 0 && !has_build_id(elf, &id->build_id))
        status = MP_OBJECT_OTHER_BUILD;
    else if (id->build_id.len == 0 && files->machine.symfs == NULL &&
             !is_unchanged(files, id, path))
        status = MP_OBJECT_CHANGED;
    if (status == MP_OBJECT_FOUND)
        return (MpObjectFile){ status, elf, g_steal_pointer(&path) };
    elf_end(elf);
    return (MpObjectFile){ status };
}

/* This process has the same vDSO as any other on this kernel. */
static MpObjectFile open_own_vdso(const MpObjectFiles *files, const MpObjectId *id)
{
    gsize len = 0;
    gconstpointer bytes = files->vdso != NULL ? g_bytes_get_data(files->vdso, &len) : NULL;
    Elf *elf = mp_elf_open_memory((char *)bytes, len);

    if (elf != NULL &&
        (id->build_id.len > 0 ? has_build_id(elf, &id->build_id) : files->is_same_release))
        return (MpObjectFile){ MP_OBJECT_FOUND, elf };
    elf_end(elf);
    return (MpObjectFile){ MP_OBJECT_MISSING };
}

static void add_kernel_images(const MpObjectFiles *files, GStrvBuilder *places)
{
    static const char *const PATTERNS[] = {
        "%s/boot/vmlinux-%s",
        "%s/usr/lib/debug/boot/vmlinux-%s",
        "%s/lib/modules/%s/build/vmlinux",
        "%s/usr/lib/debug/lib/modules/%s/vmlinux",
        "%s/vmlinux",
    };

    for (gsize i = 0; i < G_N_ELEMENTS(PATTERNS) && files->machine.kernel_release != NULL; i++) {
        g_autofree char *path =
            g_strdup_printf(PATTERNS[i], files->root, files->machine.kernel_release);

        g_strv_builder_add(places, path);
    }
}

MpObjectFile mp_object_files_open(const MpObjectFiles *files, const MpObjectId *id)
{
    g_autoptr(GStrvBuilder) places = g_strv_builder_new();
    MpObjectFile own = id->kind == MP_OBJECT_FILE   ? open_program(files, id)
                       : id->kind == MP_OBJECT_VDSO ? open_own_vdso(files, id)
                                                    : (MpObjectFile){ MP_OBJECT_MISSING };

    if (own.elf != NULL || id->build_id.len == 0)
        return own;
    add_cached(files, &id->build_id, id->kind == MP_OBJECT_VDSO ? "vdso" : "elf", places);
    if (id->kind == MP_OBJECT_KERNEL)
        add_kernel_images(files, places);
    if (id->kind == MP_OBJECT_FILE && files->machine.symfs != NULL) {
        g_autofree char *flat =
            mp_object_files_path(files, mp_path_tail(mp_text(id->name), 1).data);

        g_strv_builder_add_many(places, flat, id->name, NULL);
    }

    MpObjectFile copy = open_first_with_id(places, &id->build_id);
    if (copy.elf == NULL && id->kind == MP_OBJECT_FILE)
        copy = download(&id->build_id, FALSE);
    return copy.elf != NULL ? copy : own;
}

Elf *mp_object_files_open_debug(const MpObjectFiles *files, const MpObjectFile *file)
{
    g_autofree char *root = mp_object_files_path(files, MP_DEBUG_ROOT);
    Elf *linked = mp_elf_open_debug_file(file->elf, file->path != NULL ? file->path : "/", root);
    MpText id_bytes = mp_elf_build_id(file->elf);
    MpBuildId id = mp_build_id(id_bytes);

    if (linked != NULL || id.len == 0)
        return linked;

    g_autoptr(GStrvBuilder) places = g_strv_builder_new();
    g_autofree char *installed = mp_build_id_path(MP_DEBUG_ROOT, id_bytes, ".debug");
    g_strv_builder_add(places, installed);
    add_cached(files, &id, "debug", places);

    MpObjectFile debug = open_first_with_id(places, &id);
    if (debug.elf == NULL)
        debug = download(&id, TRUE);
    g_free(debug.path);
    return debug.elf;
}

/* The build id among the ELF notes in the file at @path, which is in /sys. */
static MpBuildId build_id_in_notes(const char *path)
{
    g_autofree char *bytes = NULL;
    gsize len = 0;

    if (!g_file_get_contents(path, &bytes, &len, NULL))
        return (MpBuildId){ 0 };

    MpCursor notes = mp_cursor((MpText){ bytes, len });
    notes.big_endian = G_BYTE_ORDER == G_BIG_ENDIAN;
    while (mp_cursor_left(&notes) > 0 && !notes.failed) {
        guint64 name_len = mp_cursor_uint(&notes, 4);
        guint64 value_len = mp_cursor_uint(&notes, 4);
        guint64 type = mp_cursor_uint(&notes, 4);
        MpText name = mp_cursor_bytes(&notes, (name_len + 3) / 4 * 4);
        MpText value = mp_cursor_bytes(&notes, value_len);

        if (type == NT_GNU_BUILD_ID && mp_text_has_prefix(name, "GNU"))
            return mp_build_id(value);
        mp_cursor_bytes(&notes, -value_len % 4);
    }
    return (MpBuildId){ 0 };
}

/* perf's copy comes first, since the kernel takes a while to print its own list. */
GStrv mp_object_files_kallsyms(const MpObjectFiles *files, const MpObjectId *id)
{
    g_autoptr(GStrvBuilder) places = g_strv_builder_new();
    g_autofree char *copied = mp_object_files_path(files, "/proc/kallsyms");
    MpBuildId running = build_id_in_notes("/sys/kernel/notes");

    add_cached(files, &id->build_id, "kallsyms", places);
    if (id->build_id.len > 0 ? mp_build_id_equal(&running, &id->build_id) : files->is_same_release)
        g_strv_builder_add(places, "/proc/kallsyms");
    if (strcmp(copied, "/proc/kallsyms") != 0)
        g_strv_builder_add(places, copied);
    return g_strv_builder_end(places);
}

gboolean mp_object_files_module_differs(const MpObjectId *id, const char *name)
{
    g_autofree char *path = g_build_filename("/sys/module", name, "notes/.note.gnu.build-id", NULL);
    MpBuildId loaded = build_id_in_notes(path);

    return id->build_id.len > 0 && loaded.len > 0 && !mp_build_id_equal(&loaded, &id->build_id);
}
