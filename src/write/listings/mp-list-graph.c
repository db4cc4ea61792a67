/*
 * The call graph. An entry is a function's own row, with its callers above and its callees below,
 * the hottest of each nearest to it. A cycle has an entry too, whose callees start with its
 * members. CSV has one row for each arc instead.
 */
#include "write/listings/mp-listings.h"

#include "base/mp-memory.h"
#include "view/mp-call-graph.h"

enum {
    NEIGHBOUR_INDENT = 4
};

enum {
    INDEX,
    PERCENT,
    SELF,
    INCLUSIVE,
    AT_LEAST,
    AT_MOST,
    CALLS,
    NAME
};

typedef struct {
    MpReport *report;
    const MpSelection *selection;
    const MpBounds *bounds;
    gboolean with_cycles;
    gboolean numbered;
} Graph;

static void put_note(MpTable *table, const char *note)
{
    mp_table_skip_to(table, NAME);
    mp_table_indent(table, NEIGHBOUR_INDENT);
    mp_table_tone(table, MP_TONE_FAINT);
    mp_cell_text(table, note);
    mp_table_end_row(table);
}

static void put_hidden(MpTable *table, MpNeighbours neighbours, const char *noun)
{
    if (neighbours.shown == neighbours.count)
        return;

    g_autofree char *note = mp_describe_more(neighbours.count - neighbours.shown, noun);
    mp_table_skip_to(table, INCLUSIVE);
    mp_cell_cost(table, neighbours.hidden_cost);
    put_note(table, note);
}

static void put_neighbour(MpTable *table, const Graph *graph, const MpNeighbour *neighbour)
{
    mp_table_skip_to(table, INCLUSIVE);
    mp_cell_estimate(table, neighbour->cost, neighbour->is_overcounted);
    mp_table_skip_to(table, CALLS);
    mp_cell_calls(table, neighbour->calls, '/', neighbour->of_calls);
    mp_table_indent(table, NEIGHBOUR_INDENT);
    mp_cell_function(table, graph->report, neighbour->function, graph->numbered);
    mp_table_end_row(table);
}

static void put_members(MpTable *table, MpReport *report, MpNeighbours members)
{
    for (guint i = 0; i < members.shown; i++) {
        MpFunctionId id = members.items[i].function;

        mp_table_skip_to(table, SELF);
        mp_cell_field(table, report, NULL, MP_FIELD_SELF, id);
        mp_cell_estimate(table, members.items[i].cost,
                         mp_bounds_member_is_estimate(report->analysis, id));
        mp_table_skip_to(table, CALLS);
        mp_cell_field(table, report, NULL, MP_FIELD_CALLS, id);
        mp_table_indent(table, NEIGHBOUR_INDENT / 2);
        mp_cell_function(table, report, id, TRUE);
        mp_table_end_row(table);
    }
    put_hidden(table, members, "member");
}

static void put_number(MpTable *table, guint32 number)
{
    MpNumberText room;
    char text[sizeof room];
    char *end = g_stpcpy(g_stpcpy(g_stpcpy(text, "["), mp_format_integer(&room, number).data), "]");

    mp_cell_figure(table, mp_text_between(text, end));
}

static void put_function_row(MpTable *table, const Graph *graph, MpFunctionId id)
{
    static const MpField FIELDS[] = { MP_FIELD_SELF, MP_FIELD_INCLUSIVE, MP_FIELD_INCLUSIVE_MIN,
                                      MP_FIELD_INCLUSIVE_MAX, MP_FIELD_CALLS };
    MpReport *report = graph->report;

    put_number(table, mp_report_numbering(report)->of_function[id]);
    mp_cell_share(table, report, mp_analysis_inclusive(report->analysis, id));
    for (gsize i = 0; i < G_N_ELEMENTS(FIELDS); i++)
        mp_cell_field(table, report, graph->bounds, FIELDS[i], id);
    mp_table_tone(table, MP_TONE_STRONG);
    mp_cell_function(table, report, id, graph->numbered);
    mp_table_end_row(table);
}

static void put_cycle_row(MpTable *table, MpReport *report, guint32 index)
{
    const MpCycle *cycle = &report->analysis->cycles[index];
    guint32 number = mp_report_numbering(report)->of_cycle[index];
    g_autofree char *name = g_strdup_printf("<cycle %u as a whole> [%u]", index + 1, number);

    put_number(table, number);
    mp_cell_share(table, report, cycle->inclusive);
    mp_cell_cost(table, (MpCost)cycle->self);
    mp_cell_estimate(table, cycle->inclusive, mp_bounds_cycle_is_estimate(report->analysis, index));
    mp_table_skip_to(table, CALLS);
    mp_cell_calls(table, cycle->calls, '+', cycle->internal_calls);
    mp_table_tone(table, MP_TONE_STRONG);
    mp_cell_text(table, name);
    mp_table_end_row(table);
}

/* In an overview, a row that stands for one neighbour would save nothing. */
static MpNeighbours neighbours_of(const Graph *graph, MpEntry entry, MpRelation relation)
{
    MpNeighbours found =
        mp_report_neighbours(graph->report, &graph->selection->query, entry, relation);

    found.shown += !graph->numbered && found.shown + 1 == found.count;
    for (guint i = 0; i < found.shown; i++)
        mp_prefetch(mp_report_display_name(graph->report, found.items[i].function));
    return found;
}

static void put_entry(MpTable *table, const Graph *graph, MpEntry entry)
{
    MpReport *report = graph->report;
    MpNeighbours callers = neighbours_of(graph, entry, MP_CALLERS);

    if (callers.count == 0)
        put_note(table, "<spontaneous>");
    put_hidden(table, callers, "caller");
    for (guint i = callers.shown; i-- > 0;)
        put_neighbour(table, graph, &callers.items[i]);

    if (entry.function != MP_NONE) {
        put_function_row(table, graph, entry.function);
    } else {
        put_cycle_row(table, report, entry.cycle);
        put_members(table, report, neighbours_of(graph, entry, MP_MEMBERS));
    }

    MpNeighbours callees = neighbours_of(graph, entry, MP_CALLEES);
    for (guint i = 0; i < callees.shown; i++)
        put_neighbour(table, graph, &callees.items[i]);
    put_hidden(table, callees, "callee");
}

static void put_entries(MpTable *table, gpointer data)
{
    const Graph *graph = data;
    g_autoptr(GArray) entries =
        mp_report_entries(graph->report, graph->selection, graph->with_cycles);

    for (guint i = 0; i < entries->len; i++) {
        const MpEntry *entry = &g_array_index(entries, MpEntry, i);

        mp_report_prefetch_entries(graph->report, entry, entries->len - i);
        if (i > 0)
            mp_table_gap(table);
        put_entry(table, graph, *entry);
    }
}

static void put_arc(MpTable *table, const MpReport *report, MpFunctionId caller,
                    MpFunctionId callee, const MpNeighbour *arc)
{
    mp_cell_text(table, mp_report_name(report, caller));
    mp_cell_text(table, mp_report_name(report, callee));
    mp_cell_count(table, arc->calls);
    mp_cell_cost(table, arc->inner ? 0 : arc->cost);
    mp_cell_cost(table, arc->inner ? arc->cost : NAN);
    mp_table_end_row(table);
}

/* Every arc that has a listed function at either end, once. */
static void put_arcs(MpTable *table, gpointer data)
{
    MpReport *report = ((const Graph *)data)->report;
    const MpSelection *selection = ((const Graph *)data)->selection;
    g_autofree guint8 *listed = mp_selection_marks(selection, report);

    for (guint32 f = 0; f < selection->count; f++) {
        MpEntry entry = { selection->functions[f], 0 };
        MpNeighbours arcs = mp_report_neighbours(report, &selection->query, entry, MP_CALLERS);

        for (guint i = 0; i < arcs.count; i++) {
            if (!listed[arcs.items[i].function])
                put_arc(table, report, arcs.items[i].function, entry.function, &arcs.items[i]);
        }
        arcs = mp_report_neighbours(report, &selection->query, entry, MP_CALLEES_AND_SELF);
        for (guint i = 0; i < arcs.count; i++)
            put_arc(table, report, entry.function, arcs.items[i].function, &arcs.items[i]);
    }
}

static void write_entries(MpDocument *document, Graph *graph)
{
    const MpReport *report = graph->report;
    const MpQuery *query = &graph->selection->query;
    const MpTableColumn columns[] = {
        [INDEX] = { graph->numbered ? "index" : NULL, NULL, TRUE },
        [PERCENT] = { "incl %", NULL, FALSE },
        [SELF] = mp_field_column(report, query, MP_FIELD_SELF),
        [INCLUSIVE] = { "inclusive", NULL, FALSE },
        [AT_LEAST] = mp_field_column(report, query, MP_FIELD_INCLUSIVE_MIN),
        [AT_MOST] = mp_field_column(report, query, MP_FIELD_INCLUSIVE_MAX),
        [CALLS] = mp_field_column(report, query, MP_FIELD_CALLS),
        [NAME] = { "function (callers above, callees below)", NULL, TRUE },
    };

    mp_names_expect(report->names, graph->selection->count);
    graph->bounds = mp_report_bounds(graph->report, graph->selection);
    mp_table_write(document, columns, G_N_ELEMENTS(columns), report->metric->unit, put_entries,
                   graph);
}

void mp_list_entries(MpReport *report, MpDocument *document, const MpSelection *selection)
{
    write_entries(document, &(Graph){ .report = report, .selection = selection });
}

void mp_list_call_graph(MpReport *report, MpDocument *document, const MpQuery *query,
                        const guint8 *wanted)
{
    gboolean measures_cycles =
        report->metric->evidence == MP_EVIDENCE_ARCS && report->analysis->n_cycles > 0;
    const MpTableColumn arc_columns[] = {
        { NULL, "caller", TRUE },
        { NULL, "callee", TRUE },
        { NULL, "calls", FALSE },
        { NULL, "cost", FALSE },
        { NULL, measures_cycles ? "cost_in_cycle" : NULL, FALSE },
    };
    g_autoptr(MpSelection) selection = mp_report_select(report, query, MP_SORT_INCLUSIVE, wanted);
    Graph graph = { report, selection, .with_cycles = wanted == NULL, .numbered = TRUE };

    if (document->style == MP_STYLE_CSV) {
        mp_table_write(document, arc_columns, G_N_ELEMENTS(arc_columns), report->metric->unit,
                       put_arcs, &graph);
        return;
    }
    if (wanted != NULL && selection->count + selection->left_out == 0)
        return;
    mp_list_heading(report, document, "Call graph");
    write_entries(document, &graph);
    mp_list_left_out(report, document, selection);
}
