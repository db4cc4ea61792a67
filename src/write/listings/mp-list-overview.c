/*
 * What a report shows when no listing is named and the whole would be long: the head of each
 * listing, in about MP_OVERVIEW_LINES lines. The call graph gets the room that the others leave.
 */
#include "write/listings/mp-listings.h"

#include "analyze/mp-latency.h"
#include "base/mp-memory.h"
#include "view/mp-call-graph.h"
#include "view/mp-hot-path.h"

enum {
    FUNCTION_ROWS = 15,
    GROUP_ROWS = 5,
    PATH_ROWS = 14,
    CYCLE_ROWS = 3,
    NAMED_MEMBERS = 3,
    LATENCY_ROWS = 5,
    MAX_ENTRIES = 5,
    NEIGHBOUR_ROWS = 3,
    TABLE_LINES = 4, /* around a table's rows: gaps, its heading and its column titles */
    CLOSING_LINES = 12,
};

/* Cycles and entries matter from this share of the total. */
#define SMALLEST_SHARE 0.01L

/* Functions get a row from this share of the hottest one's cost. */
#define SMALLEST_RATIO 0.001L

typedef struct {
    MpReport *report;
    const GArray *rows;
} Path;

static void put_path(MpTable *table, gpointer data)
{
    const Path *path = data;

    for (guint i = 0; i < path->rows->len; i++) {
        const MpPathRow *row = &g_array_index(path->rows, MpPathRow, i);

        if (row->function == MP_NONE) {
            g_autofree char *note = mp_describe_more(row->left_out, "frame");

            mp_table_skip_to(table, 3);
            mp_table_tone(table, MP_TONE_FAINT);
            mp_cell_text(table, note);
        } else {
            mp_cell_share(table, path->report, row->cost);
            mp_cell_estimate(table, row->cost, row->is_estimate);
            mp_cell_estimate(table, row->self, row->self_is_estimate);
            mp_cell_function(table, path->report, row->function, FALSE);
        }
        mp_table_end_row(table);
    }
}

static void list_hot_path(MpReport *report, MpDocument *document)
{
    static const MpTableColumn COLUMNS[] = {
        { "incl %", NULL, FALSE },
        { "inclusive", NULL, FALSE },
        { "self", NULL, FALSE },
        { "function (each calls the next)", NULL, TRUE },
    };
    g_autoptr(GArray) rows = mp_report_hot_path(report, PATH_ROWS);

    if (rows->len < 2)
        return;
    mp_list_heading(report, document, "Hottest call path");
    mp_table_write(document, COLUMNS, G_N_ELEMENTS(COLUMNS), report->metric->unit, put_path,
                   &(Path){ report, rows });
}

static gboolean cycle_matters(const MpReport *report, guint32 index)
{
    return index < MIN(report->analysis->n_cycles, CYCLE_ROWS) && report->metric->total > 0 &&
           report->analysis->cycles[index].inclusive >=
               SMALLEST_SHARE * (MpCost)report->metric->total;
}

static void put_members(MpTable *table, MpReport *report, const MpCycle *cycle)
{
    g_autofree guint8 *members = MP_NEW_ARRAY(guint8, report->analysis->n_functions);
    GString *names = mp_table_scratch(table);

    for (guint32 m = 0; m < cycle->n_members; m++)
        members[cycle->members[m]] = TRUE;

    g_autoptr(MpSelection) hottest =
        mp_report_select(report, &(MpQuery){ .top = NAMED_MEMBERS }, MP_SORT_SELF, members);
    for (guint32 i = 0; i < hottest->count; i++)
        g_string_append_printf(names, "%s%s", i > 0 ? ", " : "",
                               mp_report_display_name(report, hottest->functions[i]));
    g_string_append(names, hottest->left_out > 0 ? ", …" : "");
    mp_cell_text(table, names->str);
}

static void put_cycles(MpTable *table, gpointer data)
{
    MpReport *report = data;

    for (guint32 i = 0; cycle_matters(report, i); i++) {
        const MpCycle *cycle = &report->analysis->cycles[i];

        mp_cell_count(table, i + 1);
        mp_cell_share(table, report, cycle->inclusive);
        mp_cell_cost(table, (MpCost)cycle->self);
        mp_cell_estimate(table, cycle->inclusive, mp_bounds_cycle_is_estimate(report->analysis, i));
        mp_cell_count(table, cycle->n_members);
        put_members(table, report, cycle);
        mp_table_end_row(table);
    }
}

static void list_cycles(MpReport *report, MpDocument *document)
{
    static const MpTableColumn COLUMNS[] = {
        { "cycle", NULL, FALSE },     { "incl %", NULL, FALSE },  { "self", NULL, FALSE },
        { "inclusive", NULL, FALSE }, { "members", NULL, FALSE }, { "hottest members", NULL, TRUE },
    };

    if (!cycle_matters(report, 0))
        return;
    mp_list_heading(report, document, "Cycles of functions that call each other");
    mp_table_write(document, COLUMNS, G_N_ELEMENTS(COLUMNS), report->metric->unit, put_cycles,
                   report);
}

static guint count_rows(MpNeighbours neighbours)
{
    return neighbours.shown + (neighbours.shown < neighbours.count);
}

/* Lists the entries of as many of the @hottest functions as there is room for, and at least one. */
static void list_entries(MpReport *report, MpDocument *document, const MpSelection *hottest)
{
    MpQuery query = report->query;
    MpSelection shown = *hottest;
    guint lines = document->n_lines + TABLE_LINES + CLOSING_LINES;

    /* Rows that the user asked for take no room from the entries. */
    lines -= hottest->count - MIN(hottest->count, FUNCTION_ROWS);
    query.top = NEIGHBOUR_ROWS;
    for (shown.count = 0; shown.count < MIN(hottest->count, MAX_ENTRIES); shown.count++) {
        MpEntry entry = { hottest->functions[shown.count], 0 };
        guint callers = count_rows(mp_report_neighbours(report, &query, entry, MP_CALLERS));

        lines += MAX(callers, 1) + 2 +
                 count_rows(mp_report_neighbours(report, &query, entry, MP_CALLEES));
        if (shown.count > 0 && (lines > MP_OVERVIEW_LINES ||
                                fabsl(mp_analysis_inclusive(report->analysis, entry.function)) <
                                    SMALLEST_SHARE * (MpCost)report->metric->total))
            break;
    }
    if (shown.count == 0)
        return;
    shown.query = query;
    mp_list_heading(report, document, "Callers and callees of the hottest functions");
    mp_list_entries(report, document, &shown);
}

static gboolean may_have_lines(const MpReport *report, const MpSelection *hottest)
{
    for (guint32 i = 0; i < hottest->count; i++) {
        const MpFunction *function = &report->profile->functions[hottest->functions[i]];

        if (function->file != NULL || function->object != NULL)
            return TRUE;
    }
    return FALSE;
}

static void put_option(MpTable *table, const char *option, const char *shows)
{
    mp_cell_text(table, option);
    mp_cell_text(table, shows);
    mp_table_end_row(table);
}

typedef struct {
    gboolean has_arcs, has_lines, has_latency;
} Offers;

static void put_options(MpTable *table, gpointer data)
{
    const Offers *offers = data;

    put_option(table, "--flat, --all",
               offers->has_arcs ? "every function; with the whole call graph too"
                                : "every function");
    if (offers->has_arcs) {
        put_option(table, "--callers NAME", "who calls a function, and what it calls");
        put_option(table, "--tree, --inverted",
                   "call paths from the top down, or from the hot spots up");
    }
    if (offers->has_lines)
        put_option(table, "--lines, --annotate NAME",
                   "the hottest source lines; a function's source with costs");
    if (offers->has_latency)
        put_option(table, "--latency", "how long calls took");
    put_option(table, "--browse", "all of that in the terminal, one key at a time");
    put_option(table, "-o report.html", "a page with a flame graph");
}

static void list_closing(const MpReport *report, MpDocument *document, const MpSelection *hottest)
{
    static const MpTableColumn COLUMNS[] = { { "option", NULL, TRUE }, { "shows", NULL, TRUE } };
    Offers offers = { report->analysis->arcs->count > 0, may_have_lines(report, hottest),
                      mp_profile_has_latency(report->profile) };
    g_autoptr(GString) text = g_string_new(NULL);
    MpNumberText room;

    if (hottest->left_out > 0) {
        mp_append_count(text, " ", hottest->left_out, "function");
        g_string_append_printf(
            text, " with %s%% of the cost",
            mp_format_fixed(&room, mp_report_percent(report, (MpCost)hottest->left_out_self), 1)
                .data);
    }
    if (offers.has_arcs)
        g_string_append_printf(text, "%s the rest of the call graph", text->len > 0 ? ", and" : "");
    if (text->len > 0)
        mp_document_line(document, MP_TONE_PLAIN, "This overview leaves out%s.", text->str);
    mp_document_line(document, MP_TONE_STRONG, "To look further, add an option:");
    mp_table_write(document, COLUMNS, G_N_ELEMENTS(COLUMNS), report->metric->unit, put_options,
                   &offers);
}

void mp_list_overview(MpReport *report, MpDocument *document)
{
    MpQuery query = report->query;

    query.errors = TRUE;
    if (query.top == 0 && query.threshold == 0) {
        gint64 most = 0;

        for (MpFunctionId id = 0; id < report->analysis->n_functions; id++)
            most = MAX(most, ABS(report->analysis->self[id]));
        query.top = FUNCTION_ROWS;
        query.threshold = query.sort <= MP_SORT_SELF ? SMALLEST_RATIO * (MpCost)most : 0;
    }

    g_autoptr(MpSelection) hottest = mp_report_select(report, &query, MP_SORT_SELF, NULL);
    mp_list_heading(report, document, "Hottest functions");
    mp_list_functions(report, document, hottest, FALSE);
    list_hot_path(report, document);
    list_cycles(report, document);
    for (MpGroupKind kind = MP_GROUP_BY_CATEGORY; kind <= MP_GROUP_BY_THREAD; kind++)
        mp_list_groups(report, document, kind, GROUP_ROWS);
    if (mp_profile_has_latency(report->profile))
        mp_list_latency(report, document, &(MpQuery){ .top = LATENCY_ROWS }, FALSE);
    if (report->analysis->arcs->count > 0)
        list_entries(report, document, hottest);
    list_closing(report, document, hottest);
}

gboolean mp_report_is_small(const MpReport *report)
{
    const MpAnalysis *analysis = report->analysis;
    guint64 lines = 4 * TABLE_LINES + report->n_active;

    /* An entry has its own row and a gap, and an arc has a row at each end. */
    if (analysis->arcs->count > 0)
        lines += 2 * ((guint64)report->n_active + analysis->arcs->count);
    for (guint32 i = 0; i < analysis->n_cycles; i++)
        lines += TABLE_LINES + analysis->cycles[i].n_members;
    return lines <= MP_OVERVIEW_LINES;
}
