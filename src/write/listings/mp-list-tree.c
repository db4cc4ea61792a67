#include "view/mp-tree-view.h"
#include "write/listings/mp-listings.h"

enum {
    MAX_INDENTED_DEPTH = 60
};

typedef struct {
    const MpReport *report;
    const GArray *rows;
} Tree;

static void put_name(MpTable *table, const MpReport *report, const MpTreeRow *row)
{
    GString *name = mp_table_scratch(table);

    if (row->depth > MAX_INDENTED_DEPTH && mp_table_is_for_people(table))
        g_string_printf(name, "(depth %u) ", row->depth);
    if (row->function != MP_NONE && mp_table_is_for_people(table)) {
        mp_append_function(name, report, row->function);
    } else if (row->function != MP_NONE) {
        g_string_append(name, mp_report_name(report, row->function));
    } else {
        g_string_append_printf(name, "(%u more)", row->left_out);
        mp_table_tone(table, MP_TONE_FAINT);
    }
    mp_table_indent(table, 2 * MIN(row->depth, MAX_INDENTED_DEPTH));
    mp_cell_text(table, name->str);
}

static void put_rows(MpTable *table, gpointer data)
{
    const Tree *tree = data;

    for (guint i = 0; i < tree->rows->len; i++) {
        const MpTreeRow *row = &g_array_index(tree->rows, MpTreeRow, i);

        mp_cell_count(table, (gint64)i + 1);
        mp_cell_count(table, row->parent != MP_NONE ? (gint64)row->parent + 1 : MP_UNKNOWN);
        mp_cell_count(table, row->depth);
        mp_cell_share(table, tree->report, (MpCost)row->cost);
        mp_cell_estimate(table, (MpCost)row->cost, row->is_estimate);
        mp_cell_estimate(table, mp_known(row->self), row->self_is_estimate);
        mp_cell_count(table, row->calls);
        put_name(table, tree->report, row);
        mp_cell_text(table, row->is_estimate ? "true" : "false");
        mp_table_end_row(table);
    }
}

void mp_list_tree(MpReport *report, MpDocument *document, const GArray *rows)
{
    gboolean inverted = report->query.inverted;
    gboolean counted = rows->len > 0 && g_array_index(rows, MpTreeRow, 0).calls != MP_UNKNOWN;
    const MpTableColumn columns[] = {
        { NULL, "id", FALSE },
        { NULL, "parent", FALSE },
        { NULL, "depth", FALSE },
        { "%", "percent", FALSE },
        { inverted ? "cost" : "inclusive", "cost", FALSE },
        { inverted ? NULL : "self", "self", FALSE },
        { counted ? "calls" : NULL, "calls", FALSE },
        { inverted ? "function, then who called it" : "function", "name", TRUE },
        { NULL, "is_estimate", TRUE },
    };

    mp_list_heading(report, document, inverted ? "Inverted call tree" : "Call tree");
    mp_table_write(document, columns, G_N_ELEMENTS(columns), report->metric->unit, put_rows,
                   &(Tree){ report, rows });
}
