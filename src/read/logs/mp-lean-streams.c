/*
 * A file's lines show which stream it is. Two files are a pair if their paths differ only in words
 * such as "stdout" and "err"; any that are left pair up in order. The files of a folder are only
 * paired with each other.
 */
#include "read/logs/mp-lean-streams.h"

#include "read/logs/mp-lean-times.h"
#include "read/logs/mp-lean-trace.h"
#include "read/mp-readers.h"

/* The streams that a line can be on. */
typedef enum {
    ON_STDOUT = 1 << 0,
    ON_STDERR = 1 << 1,
} Streams;

typedef struct {
    MpRun *run;
    MpRunFile *file; /* NULL once it is paired */
    char *key;
} LogFile;

static void clear_log_file(gpointer log)
{
    g_free(((LogFile *)log)->key);
}

/* 0 if @line has none of Lean's costs. */
static Streams streams_of(MpText line)
{
    MpLeanNode node;
    MpText label;
    gint64 time;

    if (mp_text_find(line, MP_LEAN_BLOCK_HEADING) != NULL)
        return ON_STDERR;
    if (mp_text_has_prefix(line, "{\"caption\":") ||
        (mp_lean_parse_node(line, 0, &node) && node.value != MP_UNKNOWN))
        return ON_STDOUT;
    if (!mp_lean_parse_item(mp_text_trim(line), &label, &time) || !mp_lean_is_known_item(label))
        return 0;
    return mp_lean_is_stderr_item(label) ? ON_STDOUT | ON_STDERR : ON_STDOUT;
}

/* Whether the file has costs, and all can be on @stream. Standard error has its block early. */
static gboolean is_stream(const char *path, Streams stream)
{
    g_autoptr(MpInput) input = mp_input_open_if_regular(path);
    gboolean has_costs = FALSE;
    MpText line;

    if (input == NULL ||
        (stream == ON_STDERR && mp_text_find(mp_input_head(input), MP_LEAN_BLOCK_HEADING) == NULL))
        return FALSE;
    while (mp_input_next_line(input, &line)) {
        Streams possible = streams_of(line);

        if (possible != 0 && (possible & stream) == 0)
            return FALSE;
        has_costs |= possible != 0;
    }
    return has_costs;
}

static char *key_of(const char *path)
{
    static const char *const WORDS[] = { "stdout", "stderr", "output", "errors",
                                         "error",  "out",    "err" };
    GString *key = g_string_new(path);

    for (gsize i = 0; i < G_N_ELEMENTS(WORDS); i++)
        g_string_replace(key, WORDS[i], "", 0);
    return g_string_free(key, FALSE);
}

/* Returns: (transfer full): the LogFile items of @logs that are the @wanted stream. */
static GArray *select_logs(const GArray *logs, Streams wanted)
{
    GArray *selected = g_array_new(FALSE, FALSE, sizeof(LogFile));

    g_array_set_clear_func(selected, clear_log_file);
    for (guint i = 0; i < logs->len; i++) {
        LogFile log = g_array_index(logs, LogFile, i);

        if (is_stream(log.file->path, wanted)) {
            log.key = key_of(log.file->path);
            g_array_append_val(selected, log);
        }
    }
    return selected;
}

static void join(LogFile *error, LogFile *output)
{
    g_ptr_array_add(error->file->companions, g_strdup(output->file->path));
    g_ptr_array_remove(output->run->files, output->file);
    error->file = output->file = NULL;
}

static void join_logs(const GArray *logs)
{
    g_autoptr(GArray) errors = logs->len > 1 ? select_logs(logs, ON_STDERR) : NULL;
    if (errors == NULL || errors->len == 0)
        return;

    g_autoptr(GArray) outputs = select_logs(logs, ON_STDOUT);
    g_autoptr(GHashTable) by_key = g_hash_table_new(g_str_hash, g_str_equal);
    LogFile *error = &g_array_index(errors, LogFile, 0);

    for (guint e = 0; e < errors->len; e++)
        g_hash_table_insert(by_key, error[e].key, &error[e]);
    for (guint o = 0; o < outputs->len; o++) {
        LogFile *output = &g_array_index(outputs, LogFile, o);
        LogFile *named_alike = g_hash_table_lookup(by_key, output->key);

        if (named_alike != NULL && named_alike->file != NULL)
            join(named_alike, output);
    }
    for (guint o = 0, e = 0; o < outputs->len; o++) {
        while (e < errors->len && error[e].file == NULL)
            e++;
        if (e < errors->len && g_array_index(outputs, LogFile, o).file != NULL)
            join(&error[e], &g_array_index(outputs, LogFile, o));
    }
}

gboolean mp_lean_join_streams(GPtrArray *runs, GError **error G_GNUC_UNUSED)
{
    g_autoptr(GArray) named = g_array_new(FALSE, FALSE, sizeof(LogFile));
    g_autoptr(GArray) in_folder = g_array_new(FALSE, FALSE, sizeof(LogFile));

    for (guint r = 0; r < runs->len; r++) {
        MpRun *run = runs->pdata[r];

        for (guint i = 0; i < run->files->len; i++) {
            LogFile log = { run, mp_run_file(run, i), NULL };

            if (log.file->reader == &mp_log_reader || log.file->reader == &mp_lean_reader)
                g_array_append_val(run->is_folder ? in_folder : named, log);
        }
        join_logs(in_folder);
        g_array_set_size(in_folder, 0);
    }
    join_logs(named);
    for (guint r = runs->len; r-- > 0;) {
        const MpRun *run = runs->pdata[r];

        if (run->files->len == 0 && !run->is_folder)
            g_ptr_array_remove_index(runs, r);
    }
    return TRUE;
}
