/*
 * Blocks from "start NAME" to "end NAME" hold rows of SITE CELLS WORDS. Then come "size_map", the
 * collector's real size for each requested one, and a declaration of each site.
 */
#include "read/mercury/mp-read-snapshots.h"

enum {
    RUNTIME_SITE = -1,
    UNKNOWN_SITE = -2
};

typedef struct {
    guint snapshot;
    gint64 site, cells, words;
    gsize line;
} Row;

/* As a site, with .cells unused and .words for one cell. */
typedef struct {
    gint64 number;
    MpSite site;
} Declaration;

typedef struct {
    MpInput *input;
    const MpSnapshotReadOptions *options;
    MpSnapshots *snapshots;
    GArray *rows;
    GArray *sizes;            /* gint64 */
    GHashTable *declarations; /* by number */
} Reading;

static gboolean next_line(const Reading *reading, MpText *out_line)
{
    while (mp_input_next_line(reading->input, out_line)) {
        *out_line = mp_text_trim(*out_line);
        if (out_line->len > 0)
            return TRUE;
    }
    *out_line = mp_text(NULL);
    return FALSE;
}

static gboolean expected(const Reading *reading, const char *what, MpText found, GError **error)
{
    return mp_input_check(reading->input, error) &&
           mp_fail_expected(error, mp_input_position(reading->input), what, found);
}

static gboolean to_count(const Reading *reading, MpText word, gint64 *out_count, GError **error)
{
    return mp_text_to_count(word, out_count) ||
           expected(reading, "a number from 0 to 2^63-1", word, error);
}

static gboolean read_rows(const Reading *reading, GError **error)
{
    MpText line;

    while (next_line(reading, &line)) {
        Row row = { .snapshot = reading->snapshots->items->len - 1, .line = reading->input->line };
        MpText site = mp_text_take_word(&line);

        if (mp_text_is(site, "end"))
            return TRUE;
        row.site = mp_text_is(site, "runtime") ? RUNTIME_SITE : UNKNOWN_SITE;
        if (row.site != RUNTIME_SITE && !mp_text_is(site, "unknown") &&
            !mp_text_to_count(site, &row.site))
            return expected(reading, "a site's number, \"runtime\", \"unknown\" or \"end\"", site,
                            error);
        if (!to_count(reading, mp_text_take_word(&line), &row.cells, error) ||
            !to_count(reading, mp_text_trim(line), &row.words, error))
            return FALSE;
        if (row.site != RUNTIME_SITE || reading->options->include_runtime)
            g_array_append_val(reading->rows, row);
    }
    return expected(reading, "\"end\"", line, error);
}

static const char *take_string(const Reading *reading, MpText *line)
{
    return mp_strings_copy(reading->snapshots->strings, mp_text_take_field(line, '\t'));
}

static gboolean read_declaration(const Reading *reading, MpText line, GError **error)
{
    Declaration declaration = { 0 };

    if (!to_count(reading, mp_text_take_field(&line, '\t'), &declaration.number, error))
        return FALSE;
    declaration.site.label = take_string(reading, &line);
    declaration.site.file = take_string(reading, &line);
    if (!to_count(reading, mp_text_take_field(&line, '\t'), &declaration.site.line, error))
        return FALSE;
    declaration.site.type = take_string(reading, &line);
    if (!to_count(reading, line, &declaration.site.words, error))
        return FALSE;
    g_hash_table_add(reading->declarations, g_memdup2(&declaration, sizeof declaration));
    return TRUE;
}

static gboolean read_file(const Reading *reading, GError **error)
{
    MpText line;

    while (next_line(reading, &line) &&
           (mp_text_take_prefix(&line, "start ") || mp_text_is(line, "start"))) {
        mp_snapshots_add(reading->snapshots, line);
        if (!read_rows(reading, error))
            return FALSE;
    }
    if (!mp_text_take_prefix(&line, "size_map"))
        return expected(reading, "\"start\" or \"size_map\"", line, error);
    while (line.len > 0) {
        gint64 size;

        if (!to_count(reading, mp_text_take_word(&line), &size, error))
            return FALSE;
        g_array_append_val(reading->sizes, size);
    }
    while (next_line(reading, &line)) {
        if (!read_declaration(reading, line, error))
            return FALSE;
    }
    return mp_input_check(reading->input, error);
}

static gboolean resolve_site(const Reading *reading, const Row *row, MpSite *out_site)
{
    const Declaration *declaration = g_hash_table_lookup(reading->declarations, &row->site);
    gint64 size = declaration != NULL ? declaration->site.words : 0;

    *out_site =
        declaration != NULL ? declaration->site : (MpSite){ "unknown", "unknown", "(unknown)" };
    if (row->site < 0) {
        g_autofree char *type =
            g_strdup_printf("%s (%" G_GINT64_FORMAT " words)",
                            row->site == RUNTIME_SITE ? "runtime struct" : "unknown", row->words);
        out_site->type = mp_strings_intern(reading->snapshots->strings, mp_text(type));
        out_site->file = "unknown";
    }
    out_site->cells = row->cells;
    out_site->words = row->words;
    return reading->options->no_recalculation || size < 1 || size > reading->sizes->len ||
           !__builtin_mul_overflow(row->cells, g_array_index(reading->sizes, gint64, size - 1),
                                   &out_site->words);
}

MpSnapshots *mp_read_snapshots(MpInput *input, const MpSnapshotReadOptions *options, GError **error)
{
    g_autoptr(MpSnapshots) snapshots = mp_snapshots_new();
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(Row));
    g_autoptr(GArray) sizes = g_array_new(FALSE, FALSE, sizeof(gint64));
    g_autoptr(GHashTable) declarations =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    Reading reading = { input, options, snapshots, rows, sizes, declarations };

    if (!read_file(&reading, error))
        return NULL;
    for (guint i = 0; i < rows->len; i++) {
        const Row *row = &g_array_index(rows, Row, i);
        MpSnapshot *snapshot = &g_array_index(snapshots->items, MpSnapshot, row->snapshot);
        MpSite site;

        if (!resolve_site(&reading, row, &site) ||
            __builtin_add_overflow(snapshot->cells, site.cells, &snapshot->cells) ||
            __builtin_add_overflow(snapshot->words, site.words, &snapshot->words)) {
            mp_fail_overflow(error, (MpPosition){ .path = input->path, .line = row->line });
            return NULL;
        }
        g_array_append_val(snapshot->sites, site);
    }
    return g_steal_pointer(&snapshots);
}
