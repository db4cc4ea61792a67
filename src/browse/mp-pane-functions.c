/* The functions of a report, one function's callers and callees, and a cycle's members. */
#include "browse/mp-panes.h"

#include "base/mp-error.h"
#include "view/mp-call-graph.h"
#include "write/listings/mp-listings.h"

enum {
    NEIGHBOUR_INDENT = 4,
    COLUMNS_FOR_OBJECTS = 110, /* on a narrower screen, names need the room */
    MAX_OBJECT_COLUMNS = 20,
};

typedef struct {
    MpPane pane;
    GArray *neighbours; /* MpNeighbour: callers, the subject, and then callees or members */
    guint subject;      /* its row */
    guint32 cycle;      /* the subject's index if that is a cycle, else MP_NONE */
} Entry;

void mp_pane_name_subject(MpPane *pane, const char *before, const char *option, guint32 item)
{
    g_autofree char *pattern = mp_browsing_pattern(pane->browsing, item);

    pane->title = g_strconcat(before, " ", mp_browsing_name(pane->browsing, item), NULL);
    mp_append_option(pane->flags, option, pattern);
}

void mp_pane_add_sort_flag(MpPane *pane)
{
    if (pane->browsing->sort != MP_SORT_SELF)
        mp_append_option(pane->flags, "--sort", mp_sort_key_name(pane->browsing->sort));
}

static void add_columns(MpPane *pane, gboolean with_objects)
{
    const MpReport *report = pane->browsing->now->report;
    gboolean has_inclusive = report->metric->evidence != MP_EVIDENCE_NONE;

    mp_pane_add_column(pane, "self %");
    mp_pane_add_column(pane, "self");
    mp_pane_add_column(pane, has_inclusive ? "incl %" : NULL);
    mp_pane_add_column(pane, has_inclusive ? "inclusive" : NULL);
    mp_pane_add_column(pane, report->has_calls ? "calls" : NULL);
    mp_pane_add_column(pane,
                       with_objects && mp_report_has_several_objects(report) ? "object" : NULL);
    mp_pane_add_column(pane, "function");
    pane->columns[pane->n_columns - 2].left = TRUE;
}

static void put_figures(MpBrowsing *browsing, MpTable *table, MpFunctionId function)
{
    const MpReport *report = browsing->now->report;
    const MpBounds *bounds = mp_answer_bounds(browsing);

    mp_cell_field(table, report, bounds, MP_FIELD_SELF_PERCENT, function);
    mp_cell_field(table, report, bounds, MP_FIELD_SELF, function);
    mp_cell_share(table, report, mp_analysis_inclusive(report->analysis, function));
    mp_cell_field(table, report, bounds, MP_FIELD_INCLUSIVE, function);
    mp_cell_field(table, report, bounds, MP_FIELD_CALLS, function);
    mp_cell_object(table, report->profile->functions[function].object, MAX_OBJECT_COLUMNS);
}

guint32 mp_pane_listed_item(const MpPane *pane, guint row)
{
    return g_array_index(mp_answer_list(pane->browsing), guint32, row);
}

static void put_listed(const MpPane *pane, MpTable *table, guint row)
{
    put_figures(pane->browsing, table, mp_pane_listed_item(pane, row));
    mp_cell_function(table, pane->browsing->now->report, mp_pane_listed_item(pane, row), FALSE);
}

MpPane *mp_pane_functions(MpBrowsing *browsing, guint32 item, GError **error G_GNUC_UNUSED)
{
    static const MpPaneClass CLASS = { mp_pane_draw_table, mp_pane_listed_item,
                                       .put_row = put_listed };
    MpPane *pane = mp_pane_new(sizeof *pane, &CLASS, browsing, g_strdup("Functions"));

    pane->n_rows = mp_answer_list(browsing)->len;
    pane->keys = "Enter callers  t tree  F flame graph  a source  f focus  s sort";
    add_columns(pane, mp_terminal_columns() >= COLUMNS_FOR_OBJECTS);
    g_string_append(pane->flags, " --flat");
    mp_pane_add_sort_flag(pane);
    mp_pane_go_to_item(pane, item);
    return pane;
}

static guint32 neighbour_item(const MpPane *pane, guint row)
{
    return g_array_index(((const Entry *)pane)->neighbours, MpNeighbour, row).function;
}

static void put_cycle(MpTable *table, const MpReport *report, guint32 index)
{
    const MpCycle *cycle = &report->analysis->cycles[index];

    mp_cell_share(table, report, (MpCost)cycle->self);
    mp_cell_cost(table, (MpCost)cycle->self);
    mp_cell_share(table, report, cycle->inclusive);
    mp_cell_estimate(table, cycle->inclusive, mp_bounds_cycle_is_estimate(report->analysis, index));
    mp_cell_calls(table, cycle->calls, '+', cycle->internal_calls);
    mp_cell_blank(table);
}

static void put_neighbour(const MpPane *pane, MpTable *table, guint row)
{
    const Entry *entry = (const Entry *)pane;
    const MpNeighbour *neighbour = &g_array_index(entry->neighbours, MpNeighbour, row);
    const MpReport *report = pane->browsing->now->report;
    gboolean is_member = entry->cycle != MP_NONE && row > entry->subject;
    g_autoptr(GString) name = g_string_new(NULL);

    if (neighbour->function == MP_NONE) {
        put_cycle(table, report, entry->cycle);
        g_string_printf(name, "<cycle %u as a whole>", entry->cycle + 1);
    } else if (row == entry->subject || is_member) {
        put_figures(pane->browsing, table, neighbour->function);
    } else {
        mp_table_skip_to(table, 2);
        mp_cell_share(table, report, neighbour->cost);
        mp_cell_estimate(table, neighbour->cost, neighbour->is_overcounted);
        mp_cell_calls(table, neighbour->calls, '/', neighbour->of_calls);
        mp_cell_blank(table);
        g_string_assign(name, row < entry->subject ? "from " : "to ");
    }
    if (neighbour->function != MP_NONE)
        mp_append_function(name, report, neighbour->function);
    mp_table_indent(table, row == entry->subject ? 0 : NEIGHBOUR_INDENT);
    mp_table_tone(table, row == entry->subject ? MP_TONE_STRONG : MP_TONE_PLAIN);
    mp_cell_text(table, name->str);
}

static void clear_entry(MpPane *pane)
{
    g_array_unref(((Entry *)pane)->neighbours);
}

/* As in the call graph, the hottest caller and the hottest callee are next to the subject. */
static MpPane *open_entry(MpBrowsing *browsing, MpEntry subject, MpRelation below)
{
    static const MpPaneClass CLASS = { mp_pane_draw_table, neighbour_item, .put_row = put_neighbour,
                                       .clear = clear_entry };
    Entry *entry = mp_pane_new(sizeof *entry, &CLASS, browsing, NULL);
    MpReport *report = browsing->now->report;
    MpNeighbours found = mp_report_neighbours(report, &(MpQuery){ 0 }, subject, MP_CALLERS);

    entry->neighbours = g_array_new(FALSE, FALSE, sizeof(MpNeighbour));
    entry->cycle = subject.function == MP_NONE ? subject.cycle : MP_NONE;
    entry->subject = entry->pane.cursor = found.count;
    for (guint i = found.count; i-- > 0;)
        g_array_append_val(entry->neighbours, found.items[i]);
    g_array_append_val(entry->neighbours, ((MpNeighbour){ .function = subject.function }));
    found = mp_report_neighbours(report, &(MpQuery){ 0 }, subject, below);
    entry->pane.n_rows = g_array_append_vals(entry->neighbours, found.items, found.count)->len;
    entry->pane.keys = "Enter follow  Esc back  a source  c cycle  t tree  f focus";
    add_columns(&entry->pane, FALSE);
    return &entry->pane;
}

MpPane *mp_pane_neighbours(MpBrowsing *browsing, guint32 item, GError **error)
{
    if (item == MP_NONE) {
        mp_fail(error, MP_ERROR_USAGE, "this row is not a function");
        return NULL;
    }

    MpPane *pane = open_entry(browsing, (MpEntry){ item, 0 }, MP_CALLEES);
    mp_pane_name_subject(
        pane, pane->cursor > 0 ? "Callers and callees of" : "No caller recorded; callees of",
        "--callers", item);
    return pane;
}

MpPane *mp_pane_cycle(MpBrowsing *browsing, guint32 item, GError **error)
{
    guint32 number = item != MP_NONE ? browsing->now->report->analysis->cycle_of[item] : 0;

    if (number == 0) {
        mp_fail(error, MP_ERROR_USAGE, "this function is in no cycle");
        return NULL;
    }

    MpPane *pane = open_entry(browsing, (MpEntry){ MP_NONE, number - 1 }, MP_MEMBERS);
    pane->title = g_strdup_printf("Callers and members of cycle %u", number);
    g_string_append(pane->flags, " --call-graph");
    return pane;
}
