/* Checks the tables, and turns each stack's frame into a function and a line. */
#include "read/firefox/mp-firefox.h"

#include <math.h>

#define COLUMN(name) MP_FIREFOX_##name
#define NO_COLUMN MP_FIREFOX_N_COLUMNS
#define LIBRARIES (MP_FIREFOX_N_COLUMNS + 1)

/* Where a table has flags, one bit says whether a row has a value in such a column. */
static const struct {
    const char *name;
    MpFirefoxColumn table; /* its first column */
    guint target;          /* the table that it indexes, LIBRARIES or NO_COLUMN */
    guint flag;
    gboolean is_required;
} COLUMNS[] = {
    [COLUMN(SAMPLE_STACK)] = { "samples.stack", COLUMN(SAMPLE_STACK), COLUMN(STACK_FRAME),
                               .is_required = TRUE },
    [COLUMN(SAMPLE_WEIGHT)] = { "samples.weight", COLUMN(SAMPLE_STACK), NO_COLUMN },
    [COLUMN(SAMPLE_TIME)] = { "samples.time", COLUMN(SAMPLE_STACK), NO_COLUMN },
    [COLUMN(STACK_FRAME)] = { "stackTable.frame", COLUMN(STACK_FRAME), COLUMN(FRAME_FUNCTION),
                              .is_required = TRUE },
    [COLUMN(STACK_PREFIX)] = { "stackTable.prefix", COLUMN(STACK_FRAME), COLUMN(STACK_FRAME),
                               .is_required = TRUE },
    [COLUMN(FRAME_FUNCTION)] = { "frameTable.func", COLUMN(FRAME_FUNCTION), COLUMN(FUNCTION_NAME),
                                 .is_required = TRUE },
    [COLUMN(FRAME_FLAGS)] = { "frameTable.flags", COLUMN(FRAME_FUNCTION), NO_COLUMN },
    [COLUMN(FRAME_LINE)] = { "frameTable.line", COLUMN(FRAME_FUNCTION), NO_COLUMN, 1 << 4 },
    [COLUMN(FRAME_ADDRESS)] = { "frameTable.address", COLUMN(FRAME_FUNCTION), NO_COLUMN, 1 << 1 },
    [COLUMN(FRAME_LIBRARY)] = { "frameTable.lib", COLUMN(FRAME_FUNCTION), LIBRARIES, 1 << 1 },
    [COLUMN(FUNCTION_NAME)] = { "funcTable.name", COLUMN(FUNCTION_NAME), COLUMN(STRINGS),
                                .is_required = TRUE },
    [COLUMN(FUNCTION_FLAGS)] = { "funcTable.flags", COLUMN(FUNCTION_NAME), NO_COLUMN },
    [COLUMN(FUNCTION_FILE)] = { "funcTable.fileName", COLUMN(FUNCTION_NAME), COLUMN(STRINGS) },
    [COLUMN(FUNCTION_SOURCE)] = { "funcTable.source", COLUMN(FUNCTION_NAME), COLUMN(SOURCE_FILE),
                                  1 << 3 },
    [COLUMN(FUNCTION_RESOURCE)] = { "funcTable.resource", COLUMN(FUNCTION_NAME), NO_COLUMN,
                                    1 << 2 },
    [COLUMN(FUNCTION_LINE)] = { "funcTable.lineNumber", COLUMN(FUNCTION_NAME), NO_COLUMN, 1 << 4 },
    [COLUMN(FUNCTION_COLUMN)] = { "funcTable.columnNumber", COLUMN(FUNCTION_NAME), NO_COLUMN,
                                  1 << 5 },
    [COLUMN(RESOURCE_LIBRARY)] = { "resourceTable.lib", COLUMN(RESOURCE_LIBRARY), LIBRARIES },
    [COLUMN(SOURCE_FILE)] = { "sources.filename", COLUMN(SOURCE_FILE), NO_COLUMN },
    [COLUMN(STRINGS)] = { "stringArray", COLUMN(STRINGS), NO_COLUMN, .is_required = TRUE },
};

static gboolean has_value(const MpFirefoxThread *tables, MpFirefoxColumn column, guint32 row)
{
    MpFirefoxColumn flags = COLUMNS[column].table + 1;

    return row < mp_firefox_length(tables, column) &&
           (COLUMNS[column].flag == 0 || row >= mp_firefox_length(tables, flags) ||
            (mp_firefox_index(tables, flags, row) & COLUMNS[column].flag) != 0);
}

/* MP_NONE if there is none, or no such @row. */
static guint32 value_at(const MpFirefoxThread *tables, MpFirefoxColumn column, guint32 row)
{
    return has_value(tables, column, row) ? mp_firefox_index(tables, column, row) : MP_NONE;
}

/* @row is MP_NONE for the whole column. */
static gboolean fail_at(const MpFirefoxThread *thread, MpFirefoxColumn column, guint32 row,
                        const char *expected, const char *found, GError **error)
{
    g_autoptr(GString) place = g_string_new(thread->number == MP_NONE ? "shared." : "");

    if (thread->number != MP_NONE)
        mp_append_integer(place, "threads[", thread->number, "].");
    g_string_append(place, COLUMNS[column].name);
    if (row != MP_NONE)
        mp_append_integer(place, "[", row, "]");
    return mp_fail_at(error, MP_ERROR_MALFORMED, thread->end, "expected %s at %s, found %s",
                      expected, place->str, found);
}

/* A writer may leave a column that only describes frames empty. */
static gboolean check_length(const MpFirefoxThread *thread, MpFirefoxColumn column, GError **error)
{
    MpFirefoxColumn first = COLUMNS[column].table;
    guint count = mp_firefox_length(thread, column);
    double length = first != column ? mp_firefox_length(thread, first) : thread->lengths[column];
    gboolean is_detail = !COLUMNS[column].is_required && first != COLUMN(SAMPLE_STACK);

    if (thread->columns[column] == NULL
            ? !COLUMNS[column].is_required
            : length == count || (length == 0 && first == column) || (is_detail && count == 0))
        return TRUE;

    g_autofree char *found = g_strdup_printf("%u item%s", count, mp_plural(count));
    return fail_at(thread, column, MP_NONE, "an array as long as its table", found, error);
}

/* A parent comes before its children. */
static gboolean check_indices(MpFirefox *file, MpFirefoxThread *thread, MpFirefoxColumn column,
                              GError **error)
{
    guint target = COLUMNS[column].target;
    gboolean may_be_null = !COLUMNS[column].is_required || target == COLUMN(STACK_FRAME);
    guint count = target == LIBRARIES ? file->libraries->len
                                      : mp_firefox_length(mp_firefox_tables(file, thread), target);

    for (guint32 row = 0; row < mp_firefox_length(thread, column); row++) {
        guint32 index = value_at(thread, column, row);
        guint limit = column == COLUMN(STACK_PREFIX) ? row : count;

        if (index < limit || (index == MP_NONE && may_be_null))
            continue;

        g_autofree char *expected = g_strdup_printf("an index below %u", limit);
        g_autofree char *found = g_strdup_printf("\"%u\"", index);
        return fail_at(thread, column, row, expected, index != MP_NONE ? found : "nothing", error);
    }
    return TRUE;
}

/* Before version 41 each thread had libraries of its own, which are not read. */
static gboolean check_columns(MpFirefox *file, MpFirefoxThread *thread, MpFirefoxColumn first,
                              MpFirefoxColumn end, GError **error)
{
    for (MpFirefoxColumn column = first; column < end; column++) {
        if (!check_length(thread, column, error))
            return FALSE;
    }
    for (MpFirefoxColumn column = first; column < end; column++) {
        guint target = COLUMNS[column].target;

        if (target != NO_COLUMN && (target != LIBRARIES || file->libraries->len > 0) &&
            !check_indices(file, thread, column, error))
            return FALSE;
    }
    return TRUE;
}

static MpText string_at(const MpFirefoxThread *tables, guint32 index)
{
    return mp_text(index < mp_firefox_length(tables, COLUMN(STRINGS))
                       ? g_array_index(tables->columns[COLUMN(STRINGS)], char *, index)
                       : NULL);
}

/* Returns: (nullable): the library as the symbolizer has it, if it is a file with a build id. */
static MpObject *find_object(MpFirefox *file, const MpFirefoxLibrary *library)
{
    MpText digits = mp_pooled_text(library->code_id);
    MpObjectId id = { MP_OBJECT_FILE, library->path };
    const MpReadOptions *options = file->builder.options;

    for (guint64 byte; digits.len >= 2 && id.build_id.len < MP_MAX_BUILD_ID_BYTES;
         digits = mp_text_skip(digits, 2)) {
        if (!mp_text_to_hex((MpText){ digits.data, 2 }, &byte))
            return NULL;
        id.build_id.bytes[id.build_id.len++] = (guint8)byte;
    }
    if (id.build_id.len == 0 || library->path == NULL || library->path[0] != '/')
        return NULL;
    if (file->symbolizer == NULL) {
        file->symbolizer = mp_symbolizer_new(&(MpRecordedMachine){ options->symfs },
                                             options->needs_lines ? MP_DETAIL_LINES : 0);
    }
    return mp_symbolizer_object(file->symbolizer, &id);
}

/* samply saves addresses, and names them only for its viewer. */
static MpCodeFrame name_address(MpFirefox *file, const MpFirefoxLibrary *library, double address)
{
    MpObject *object = address >= 0 && address < 0x1p53 ? find_object(file, library) : NULL;
    if (object == NULL)
        return (MpCodeFrame){ 0 };

    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(MpCodeFrame));
    mp_object_find_frames(object, mp_object_relative_offset(object, (guint64)address), frames);
    return g_array_index(frames, MpCodeFrame, 0);
}

static MpFrame intern_frame(MpFirefox *file, const MpFirefoxThread *tables, guint32 row)
{
    MpProfile *profile = file->builder.profile;
    guint32 function = mp_firefox_index(tables, COLUMN(FRAME_FUNCTION), row);
    guint32 source =
        value_at(tables, COLUMN(SOURCE_FILE), value_at(tables, COLUMN(FUNCTION_SOURCE), function));
    guint32 library = MIN(value_at(tables, COLUMN(FRAME_LIBRARY), row),
                          value_at(tables, COLUMN(RESOURCE_LIBRARY),
                                   value_at(tables, COLUMN(FUNCTION_RESOURCE), function)));
    MpNumberText room;
    MpFunctionKey key = {
        string_at(tables, mp_firefox_index(tables, COLUMN(FUNCTION_NAME), function)),
        mp_format_position(&room, value_at(tables, COLUMN(FUNCTION_LINE), function),
                           value_at(tables, COLUMN(FUNCTION_COLUMN), function)),
        file->module != NULL
            ? mp_text(file->module)
            : string_at(tables, MIN(source, value_at(tables, COLUMN(FUNCTION_FILE), function))),
    };
    MpCodeFrame code = { 0 };

    if (library < file->libraries->len) {
        const MpFirefoxLibrary *object = &g_array_index(file->libraries, MpFirefoxLibrary, library);

        key.object = mp_pooled_text(object->path != NULL ? object->path : object->name);
        if (!file->is_symbolicated && mp_text_has_prefix(key.symbol, "0x") &&
            has_value(tables, COLUMN(FRAME_ADDRESS), row))
            code = name_address(file, object,
                                g_array_index(tables->columns[COLUMN(FRAME_ADDRESS)], double, row));
    }
    key.symbol = code.symbol != NULL  ? mp_text(code.symbol)
                 : key.symbol.len > 0 ? key.symbol
                                      : mp_text(MP_UNNAMED_SYMBOL);

    MpFrame frame = { mp_profile_intern(profile, &key), MP_NONE };
    MpText path = code.file != NULL ? mp_text(code.file) : key.file;
    guint32 line = code.file != NULL ? code.line : value_at(tables, COLUMN(FRAME_LINE), row);
    if (file->builder.options->needs_lines && path.len > 0 && line != MP_NONE)
        frame.line =
            mp_profile_line(profile, frame.function, mp_profile_string(profile, path), line);
    return frame;
}

static gboolean resolve_stacks(MpFirefox *file, MpFirefoxThread *tables, GError **error)
{
    for (MpFirefoxColumn column = COLUMN(SOURCE_FILE); column <= COLUMN(STRINGS); column++) {
        if (tables->columns[column] == NULL && file->shared.columns[column] != NULL)
            tables->columns[column] = g_array_ref(file->shared.columns[column]);
    }
    if (!check_columns(file, tables, COLUMN(STACK_FRAME), MP_FIREFOX_N_COLUMNS, error))
        return FALSE;

    guint n_frames = mp_firefox_length(tables, COLUMN(FRAME_FUNCTION));
    guint n_stacks = mp_firefox_length(tables, COLUMN(STACK_FRAME));
    g_autofree MpFrame *frames = MP_NEW_ARRAY(MpFrame, n_frames);
    for (guint32 row = 0; row < n_frames; row++)
        frames[row] = intern_frame(file, tables, row);
    tables->frames = MP_NEW_ARRAY(MpFrame, n_stacks);
    for (guint32 row = 0; row < n_stacks; row++)
        tables->frames[row] = frames[mp_firefox_index(tables, COLUMN(STACK_FRAME), row)];
    return TRUE;
}

static gboolean resolve_thread(MpFirefox *file, MpFirefoxThread *thread, GError **error)
{
    if ((mp_firefox_tables(file, thread) == thread && !resolve_stacks(file, thread, error)) ||
        !check_columns(file, thread, COLUMN(SAMPLE_STACK), COLUMN(STACK_FRAME), error))
        return FALSE;
    for (guint32 i = 0; i < mp_firefox_length(thread, COLUMN(SAMPLE_STACK)); i++) {
        if (isnan(mp_firefox_weight(thread, i)))
            return fail_at(thread, COLUMN(SAMPLE_WEIGHT), i, "a number", "nothing", error);
    }
    return TRUE;
}

gboolean mp_firefox_resolve(MpFirefox *file, GError **error)
{
    if (file->shared.columns[COLUMN(STACK_FRAME)] != NULL &&
        !resolve_stacks(file, &file->shared, error))
        return FALSE;
    for (guint i = 0; i < file->threads->len; i++) {
        GError *damage = NULL;

        if (resolve_thread(file, mp_firefox_thread(file, i), &damage))
            continue;
        if (!mp_reading_skip(file->reading, damage, error))
            return FALSE;
        mp_firefox_thread_clear(mp_firefox_thread(file, i));
    }
    if (file->symbolizer != NULL)
        mp_symbolizer_warn(file->symbolizer, file->reading->input->path,
                           file->builder.profile->warnings);
    return TRUE;
}
