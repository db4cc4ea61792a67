#include "write/mercury/mp-write-snapshots.h"

#include "base/mp-sort.h"
#include "symbols/mp-mercury-name.h"

static const double LEAST_PERCENT = 0.1;

/* A site, under the names that it is grouped and listed by. */
typedef struct {
    const char *group, *detail;
    MpSite site;
} Row;

typedef struct {
    const Row *rows;
    guint count;
    gint64 cells, words;
} Group;

typedef struct {
    const MpSnapshot *snapshot;
    const MpSnapshotWriteOptions *options;
    MpOutput *out;
} Listing;

static double percent(gint64 part, gint64 whole)
{
    return whole > 0 ? 100.0 * (double)part / (double)whole : 0;
}

static gboolean is_shown(const Listing *listing, gint64 cells, gint64 words)
{
    return percent(cells, listing->snapshot->cells) > LEAST_PERCENT ||
           percent(words, listing->snapshot->words) > LEAST_PERCENT;
}

static void put_figures(const Listing *listing, char mark, gint64 cells, gint64 words)
{
    mp_put_format(listing->out, "%c%7" G_GINT64_FORMAT "/%5.1f%% %9" G_GINT64_FORMAT "/%5.1f%% ",
                  mark, cells, percent(cells, listing->snapshot->cells), words,
                  percent(words, listing->snapshot->words));
}

static void put_site(const Listing *listing, const Row *row, gboolean alone)
{
    if (alone) {
        mp_put_repeated(listing->out, ' ', 41);
    } else {
        put_figures(listing, ' ', row->site.cells, row->site.words);
        mp_put_repeated(listing->out, ' ', 8);
    }
    mp_put_escaped(listing->out, row->detail, MP_ESCAPE_TERMINAL);
    mp_put(listing->out, " (");
    mp_put_escaped(listing->out, row->site.file, MP_ESCAPE_TERMINAL);
    mp_put_format(listing->out, ":%" G_GINT64_FORMAT ")\n", row->site.line);
}

static void put_group(const Listing *listing, const Group *group, gint64 words_so_far)
{
    gboolean brief = listing->options->brief;

    put_figures(listing, brief ? ' ' : '*', group->cells, group->words);
    mp_put_format(listing->out, "%5.1f%%  ", percent(words_so_far, listing->snapshot->words));
    mp_put_escaped(listing->out, group->rows[0].group, MP_ESCAPE_TERMINAL);
    mp_put_char(listing->out, '\n');
    for (guint i = 0; i < group->count && !brief; i++) {
        if (is_shown(listing, group->rows[i].site.cells, group->rows[i].site.words))
            put_site(listing, &group->rows[i], group->count == 1);
    }
    mp_put(listing->out, brief ? "" : "\n");
}

static int compare_rows(gconstpointer first, gconstpointer second)
{
    const Row *a = first;
    const Row *b = second;
    int order = strcmp(a->group, b->group);

    if (order == 0)
        order = MP_COMPARE(b->site.words, a->site.words);
    if (order == 0)
        order = strcmp(a->detail, b->detail);
    if (order == 0)
        order = strcmp(a->site.file, b->site.file);
    return order != 0 ? order : MP_COMPARE(a->site.line, b->site.line);
}

static int compare_groups(gconstpointer first, gconstpointer second)
{
    const Group *a = first;
    const Group *b = second;

    if (a->words != b->words)
        return a->words > b->words ? -1 : 1;
    return strcmp(b->rows[0].group, a->rows[0].group);
}

static GArray *name_rows(const Listing *listing, MpStrings *strings)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(Row));
    g_autoptr(GString) name = g_string_new(NULL);

    for (guint i = 0; i < listing->snapshot->sites->len; i++) {
        MpSite site = g_array_index(listing->snapshot->sites, MpSite, i);
        const char *procedure = site.label;

        if (!listing->options->no_demangle) {
            mp_mercury_long_name(mp_text(site.label), g_string_truncate(name, 0));
            procedure = mp_strings_copy(strings, mp_text(name->str));
        }

        Row row = listing->options->by_type ? (Row){ site.type, procedure, site }
                                            : (Row){ procedure, site.type, site };
        g_array_append_val(rows, row);
    }
    g_array_sort(rows, compare_rows);
    return rows;
}

static GArray *group_rows(const GArray *rows)
{
    GArray *groups = g_array_new(FALSE, FALSE, sizeof(Group));

    for (guint i = 0; i < rows->len; i++) {
        const Row *row = &g_array_index(rows, Row, i);

        if (i == 0 || strcmp(row->group, row[-1].group) != 0)
            g_array_append_val(groups, ((Group){ .rows = row }));

        Group *group = &g_array_index(groups, Group, groups->len - 1);
        group->count++;
        group->cells += row->site.cells;
        group->words += row->site.words;
    }
    g_array_sort(groups, compare_groups);
    return groups;
}

static void put_snapshot(const Listing *listing)
{
    const MpSnapshot *snapshot = listing->snapshot;
    g_autoptr(MpStrings) strings = mp_strings_new();
    g_autoptr(GArray) rows = name_rows(listing, strings);
    g_autoptr(GArray) groups = group_rows(rows);
    gint64 words_so_far = 0;

    mp_put(listing->out, "------ ");
    mp_put_escaped(listing->out, snapshot->name, MP_ESCAPE_TERMINAL);
    mp_put_format(listing->out, " ------\n %7s%17s%14s  %s (location)\n", "cells", "words", "cumul",
                  listing->options->by_type ? "type / procedure" : "procedure / type");
    mp_put_format(listing->out, " %7" G_GINT64_FORMAT "%17" G_GINT64_FORMAT "%14s  total\n%s",
                  snapshot->cells, snapshot->words, "", listing->options->brief ? "" : "\n");
    for (guint i = 0; i < groups->len; i++) {
        const Group *group = &g_array_index(groups, Group, i);

        words_so_far += group->words;
        if (is_shown(listing, group->cells, group->words))
            put_group(listing, group, words_so_far);
    }
}

void mp_write_snapshots(const MpSnapshots *snapshots, const MpSnapshotWriteOptions *options,
                        MpOutput *out)
{
    for (guint i = 0; i < snapshots->items->len; i++)
        put_snapshot(&(Listing){ &g_array_index(snapshots->items, MpSnapshot, i), options, out });
}
