/* The functions of a comparison, and how one function's callers and callees changed. */
#include "browse/mp-panes.h"

#include "base/mp-error.h"
#include "base/mp-sort.h"
#include "write/compare/mp-phrases.h"

enum {
    NEIGHBOUR_INDENT = 4,
    COLUMNS_FOR_ALL = 110, /* on a narrower screen, names need the room */
};

typedef struct {
    MpPane pane;
    GArray *sites; /* MpCallSite: callers, the subject, and then callees */
    guint subject; /* its row */
} Entry;

void mp_cells_of_change(MpTable *table, MpCost base, MpCost new_cost, double noise,
                        gboolean is_estimate)
{
    MpNumberText room;

    mp_table_prefix(table, is_estimate ? "~" : NULL);
    mp_cell_per_run(table, base);
    mp_table_prefix(table, is_estimate ? "~" : NULL);
    mp_cell_per_run(table, new_cost);
    mp_cell_change(table, new_cost - base, noise, is_estimate);
    mp_cell_figure(table, mp_format_growth(&room, base, new_cost));
}

static void put_name(MpTable *table, const MpComparison *comparison, const MpRow *row,
                     const char *before)
{
    GString *name = g_string_append(mp_table_scratch(table), before);

    g_string_append(name, mp_row_name(comparison, row));
    if (mp_row_status(comparison, row) != NULL)
        g_string_append_printf(name, " (%s)", mp_row_status(comparison, row));
    mp_cell_text(table, name->str);
}

static void put_listed(const MpPane *pane, MpTable *table, guint index)
{
    const MpComparison *comparison = pane->browsing->now->comparison;
    const MpRow *row = &comparison->rows[mp_pane_listed_item(pane, index)];
    MpFigures before = mp_row_figures(comparison, row, MP_BASE);
    MpFigures after = mp_row_figures(comparison, row, MP_NEW);
    double noise = mp_row_noise(comparison, row);

    mp_cells_of_change(table, before.self, after.self, noise, FALSE);
    mp_table_tone(table, MP_TONE_FAINT);
    mp_table_prefix(table, "±");
    mp_cell_per_run(table, noise);
    mp_cell_change(table, after.inclusive - before.inclusive,
                   mp_row_inclusive_noise(comparison, row),
                   mp_row_has_estimate(mp_answer_rows(pane->browsing), row));
    put_name(table, comparison, row, "");
}

MpPane *mp_pane_changes(MpBrowsing *browsing, guint32 item, GError **error G_GNUC_UNUSED)
{
    static const MpPaneClass CLASS = { mp_pane_draw_table, mp_pane_listed_item,
                                       .put_row = put_listed };
    MpPane *pane = mp_pane_new(sizeof *pane, &CLASS, browsing, g_strdup("Changes"));
    const MpComparison *comparison = browsing->now->comparison;
    gboolean has_inclusive =
        comparison->sides[MP_NEW]->metric->evidence != MP_EVIDENCE_NONE &&
        (browsing->sort == MP_SORT_INCLUSIVE || mp_terminal_columns() >= COLUMNS_FOR_ALL);

    pane->n_rows = mp_answer_list(browsing)->len;
    pane->keys = "Enter callers  t tree  F flame graph  w summary  f focus  s sort";
    mp_pane_add_column(pane, "base self");
    mp_pane_add_column(pane, "new self");
    mp_pane_add_column(pane, "change");
    mp_pane_add_column(pane, "%");
    mp_pane_add_column(pane, comparison->noise->is_absent ? NULL : "noise");
    mp_pane_add_column(pane, has_inclusive ? "incl change" : NULL);
    mp_pane_add_column(pane, "function");
    mp_pane_add_sort_flag(pane);
    mp_pane_go_to_item(pane, item);
    return pane;
}

static guint32 site_item(const MpPane *pane, guint row)
{
    return g_array_index(((const Entry *)pane)->sites, MpCallSite, row).other;
}

static void put_site(const MpPane *pane, MpTable *table, guint index)
{
    const Entry *entry = (const Entry *)pane;
    const MpCallSite *site = &g_array_index(entry->sites, MpCallSite, index);
    const MpComparison *comparison = pane->browsing->now->comparison;
    const MpRow *row = &comparison->rows[site->other];
    gboolean is_subject = index == entry->subject;
    gboolean is_estimate =
        is_subject ? mp_row_has_estimate(mp_answer_rows(pane->browsing), row)
                   : comparison->sides[MP_NEW]->metric->evidence == MP_EVIDENCE_ESTIMATED;

    mp_cells_of_change(table, site->cost[MP_BASE], site->cost[MP_NEW],
                       is_subject ? mp_row_inclusive_noise(comparison, row) : 0, is_estimate);
    for (MpSideId id = 0; id < MP_N_SIDES; id++)
        mp_cell_count(table, isnan(site->calls[id]) ? MP_UNKNOWN : llroundl(site->calls[id]));
    mp_table_indent(table, is_subject ? 0 : NEIGHBOUR_INDENT);
    mp_table_tone(table, is_subject ? MP_TONE_STRONG : MP_TONE_PLAIN);
    put_name(table, comparison, row, is_subject ? "" : index < entry->subject ? "from " : "to ");
}

static int compare_sites(gconstpointer first, gconstpointer second, gpointer direction)
{
    const MpCallSite *a = first;
    const MpCallSite *b = second;
    MpCost x = fabsl(a->cost[MP_NEW] - a->cost[MP_BASE]);
    MpCost y = fabsl(b->cost[MP_NEW] - b->cost[MP_BASE]);

    return GPOINTER_TO_INT(direction) * MP_COMPARE(x, y);
}

static void clear_entry(MpPane *pane)
{
    g_array_unref(((Entry *)pane)->sites);
}

/* The caller and the callee that changed most are next to the subject. */
MpPane *mp_pane_changed_neighbours(MpBrowsing *browsing, guint32 item, GError **error)
{
    static const MpPaneClass CLASS = { mp_pane_draw_table, site_item, .put_row = put_site,
                                       .clear = clear_entry };
    if (item == MP_NONE) {
        mp_fail(error, MP_ERROR_USAGE, "this row is not a function");
        return NULL;
    }

    const MpComparison *comparison = browsing->now->comparison;
    const MpRow *row = &comparison->rows[item];
    gboolean has_calls = comparison->sides[MP_NEW]->profile->counts_calls;
    g_autoptr(GArray) callees = mp_row_callees(comparison, row);
    MpCallSite subject = { .other = item };
    Entry *entry =
        mp_pane_new(sizeof *entry, &CLASS, browsing,
                    g_strconcat("Callers and callees of ", mp_browsing_name(browsing, item), NULL));

    for (MpSideId id = 0; id < MP_N_SIDES; id++) {
        subject.cost[id] = mp_row_figures(comparison, row, id).inclusive;
        subject.calls[id] = mp_row_figures(comparison, row, id).calls;
    }
    entry->sites = mp_row_callers(comparison, row);
    entry->subject = entry->pane.cursor = entry->sites->len;
    g_array_sort_with_data(entry->sites, compare_sites, GINT_TO_POINTER(1));
    g_array_sort_with_data(callees, compare_sites, GINT_TO_POINTER(-1));
    g_array_append_val(entry->sites, subject);
    entry->pane.n_rows = g_array_append_vals(entry->sites, callees->data, callees->len)->len;
    entry->pane.keys = "Enter follow  Esc back  a source  t tree  f focus";
    mp_pane_add_column(&entry->pane, "base incl");
    mp_pane_add_column(&entry->pane, "new incl");
    mp_pane_add_column(&entry->pane, "change");
    mp_pane_add_column(&entry->pane, "%");
    mp_pane_add_column(&entry->pane, has_calls ? "base calls" : NULL);
    mp_pane_add_column(&entry->pane, has_calls ? "new calls" : NULL);
    mp_pane_add_column(&entry->pane, "function");
    return &entry->pane;
}
