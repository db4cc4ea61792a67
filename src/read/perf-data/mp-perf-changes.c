#include "read/perf-data/mp-perf-changes.h"

enum {
    PROTECTION_EXECUTE = 4,
    KSYMBOL_UNREGISTER = 1,
};

static gboolean is_anonymous(MpText name)
{
    static const char *const PREFIXES[] = { "//anon", "/dev/zero", "/anon_hugepage", "/SYSV",
                                            "[heap]", "[stack",    "[anon",          "/memfd:" };

    for (gsize i = 0; i < G_N_ELEMENTS(PREFIXES); i++) {
        if (mp_text_has_prefix(name, PREFIXES[i]))
            return TRUE;
    }
    return FALSE;
}

/* The name is "[kernel.kallsyms]_text", and the offset is the address that _text had. */
static void describe_kernel(MpRecording *recording, MpText name, MpPerfChange *change)
{
    MpObjectId *object = &change->map.object;

    change->pid = MP_PERF_KERNEL_PID;
    if (!mp_text_take_prefix(&name, MP_PERF_KERNEL_NAME)) {
        object->kind = MP_OBJECT_MODULE;
        change->map.offset = 0;
        return;
    }
    object->kind = MP_OBJECT_KERNEL;
    object->name = mp_strings_intern(recording->strings, mp_text(MP_PERF_KERNEL_NAME));
    object->anchor = change->map.offset != 0 ? mp_strings_intern(recording->strings, name) : NULL;
    change->map.offset = change->map.start - (object->anchor != NULL ? change->map.offset : 0);
    if (change->map.end == change->map.start)
        change->map.end = G_MAXUINT64;
}

static void describe_user_code(MpRecording *recording, MpText name, MpPerfChange *change)
{
    MpObjectId *object = &change->map.object;

    if (is_anonymous(name)) {
        g_autofree char *path = g_strdup_printf("/tmp/perf-%u.map", change->pid);

        *object =
            (MpObjectId){ MP_OBJECT_JIT, mp_strings_intern(recording->strings, mp_text(path)) };
        change->map.offset = change->map.start;
    } else if (mp_text_is(name, "[vdso]") && change->map.start > G_MAXUINT32) {
        object->kind = MP_OBJECT_VDSO;
        change->map.offset = 0;
    } else if (mp_text_has_prefix(name, "/")) {
        object->kind = MP_OBJECT_FILE;
    } else {
        *object = (MpObjectId){ MP_OBJECT_UNNAMED, object->name };
    }
}

static void take_file_identity(MpPerfRecord *record, MpObjectId *object)
{
    MpCursor fields = mp_cursor_part(&record->body, 24);

    if ((record->misc & MP_PERF_MISC_MMAP_BUILD_ID) != 0) {
        guint64 len = mp_cursor_uint(&fields, 1);

        mp_cursor_bytes(&fields, 3);
        object->build_id = mp_build_id(mp_cursor_bytes(&fields, len));
    } else {
        mp_cursor_bytes(&fields, 8); /* the device, which containers and btrfs number differently */
        object->inode = mp_cursor_uint(&fields, 8);
        object->generation = mp_cursor_uint(&fields, 8);
    }
}

static void parse_map(MpRecording *recording, MpPerfRecord *record, MpPerfChange *change)
{
    MpCursor *body = &record->body;
    gboolean is_code = (record->misc & MP_PERF_MISC_MMAP_DATA) == 0;
    guint mode = record->misc & MP_PERF_MODE_MASK;

    change->pid = (guint32)mp_cursor_uint(body, 4);
    change->tid = (guint32)mp_cursor_uint(body, 4);
    change->map.start = mp_cursor_uint(body, 8);
    if (!g_uint64_checked_add(&change->map.end, change->map.start, mp_cursor_uint(body, 8)))
        change->map.end = G_MAXUINT64;
    change->map.offset = mp_cursor_uint(body, 8);
    if (record->type == MP_PERF_MMAP2) {
        take_file_identity(record, &change->map.object);
        is_code = (mp_cursor_uint(body, 4) & PROTECTION_EXECUTE) != 0;
        mp_cursor_uint(body, 4);
    }

    MpText name = mp_perf_take_string(body);
    change->kind = name.len > 0 && mode <= MP_PERF_MODE_USER ? MP_CHANGE_MAP : MP_CHANGE_NONE;
    change->map.object.name = mp_strings_intern(recording->strings, name);
    if (mode == MP_PERF_MODE_KERNEL)
        describe_kernel(recording, name, change);
    else if (is_code)
        describe_user_code(recording, name, change);
    else
        change->map.object = (MpObjectId){ MP_OBJECT_DATA, change->map.object.name };
}

/* Code that the kernel has made as it ran, such as a BPF program. */
static void parse_kernel_symbol(MpRecording *recording, MpCursor *body, MpPerfChange *change)
{
    change->pid = MP_PERF_KERNEL_PID;
    change->map.start = mp_cursor_uint(body, 8);
    change->map.end = change->map.start + mp_cursor_uint(body, 4);
    mp_cursor_uint(body, 2);

    gboolean is_removed = (mp_cursor_uint(body, 2) & KSYMBOL_UNREGISTER) != 0;
    const char *name = mp_strings_intern(recording->strings, mp_perf_take_string(body));
    change->map.object = (MpObjectId){ MP_OBJECT_SYMBOL, name };
    change->kind = name != NULL && !is_removed ? MP_CHANGE_MAP : MP_CHANGE_NONE;
}

MpPerfChange mp_perf_change_parse(MpRecording *recording, MpPerfRecord *record)
{
    MpPerfChange change = { .kind = MP_CHANGE_NONE };
    MpCursor *body = &record->body;

    if (record->type == MP_PERF_MMAP || record->type == MP_PERF_MMAP2) {
        parse_map(recording, record, &change);
    } else if (record->type == MP_PERF_KSYMBOL) {
        parse_kernel_symbol(recording, body, &change);
    } else if (record->type == MP_PERF_COMM) {
        change.kind = MP_CHANGE_NAME;
        change.pid = (guint32)mp_cursor_uint(body, 4);
        change.tid = (guint32)mp_cursor_uint(body, 4);
        change.name = mp_strings_copy(recording->strings, mp_perf_take_string(body));
        change.is_exec = (record->misc & MP_PERF_MISC_COMM_EXEC) != 0;
    } else if (record->type == MP_PERF_FORK) {
        change.kind = MP_CHANGE_FORK;
        change.pid = (guint32)mp_cursor_uint(body, 4);
        change.parent.pid = (guint32)mp_cursor_uint(body, 4);
        change.tid = (guint32)mp_cursor_uint(body, 4);
        change.parent.tid = (guint32)mp_cursor_uint(body, 4);
        change.is_exec = (record->misc & MP_PERF_MISC_FORK_EXEC) != 0;
    }
    return change;
}

/* Returns: (nullable): the object that @change maps, if it is code without a build id. */
static MpObjectId *object_without_id(MpPerfChange *change)
{
    MpObjectId *object = &change->map.object;

    return change->kind == MP_CHANGE_MAP && object->kind != MP_OBJECT_DATA &&
                   object->build_id.len == 0
               ? object
               : NULL;
}

/* Mappings that were there before the recording started have no generation. */
static gboolean may_be_same_file(const MpObjectId *a, const MpObjectId *b)
{
    return a->inode == b->inode &&
           (a->generation == b->generation || a->generation == 0 || b->generation == 0);
}

/*
 * The header has one id for each path. If several files had that path, in containers or because a
 * program was rebuilt between two runs, it does not tell whose the id is.
 */
void mp_perf_changes_add_build_ids(GArray *changes, const MpRecording *recording)
{
    g_autoptr(GHashTable) latest = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) ambiguous = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < changes->len; i++) {
        MpObjectId *object = object_without_id(&g_array_index(changes, MpPerfChange, i));
        const MpObjectId *other = object != NULL ? g_hash_table_lookup(latest, object->name) : NULL;

        if (other != NULL && !may_be_same_file(object, other))
            g_hash_table_add(ambiguous, (gpointer)object->name);
        if (object != NULL)
            g_hash_table_insert(latest, (gpointer)object->name, object);
    }
    for (guint i = 0; i < changes->len; i++) {
        MpObjectId *object = object_without_id(&g_array_index(changes, MpPerfChange, i));
        const MpBuildId *id =
            object != NULL ? g_hash_table_lookup(recording->build_ids, object->name) : NULL;

        if (id != NULL && !g_hash_table_contains(ambiguous, object->name))
            *object = (MpObjectId){ object->kind, object->name, object->anchor, *id };
    }
}
