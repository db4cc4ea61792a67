/*
 * The call graph. An entry is a function's own row, with its callers above and its callees below,
 * the hottest of each nearest to it. A cycle has an entry too, whose callees start with its
 * members. CSV has one row for each arc instead.
 */
#include "write/listings/mp-listings.h"

#include "base/mp-memory.h"

#include <math.h>

enum {
    NEIGHBOUR_INDENT = 4
};

/* Arcs to or from one function, or one member of a cycle, as a row. */
typedef struct {
    MpFunctionId function;
    MpCost cost;
    gint64 calls;
    gint64 of_calls; /* all the calls that share the callee's cost; 0 for none */
    gboolean inner;  /* within a cycle, so it carries nothing */
    gboolean hidden; /* under the threshold */
    double key;
    guint32 number;
} Neighbour;

typedef struct {
    MpReport *report;
    const MpAnalysis *analysis;
    const MpSelection *selection;
    const MpNumbering *numbering;
    const MpBounds *bounds;
    const MpCallers *callers;
    gboolean all_wanted;
    GArray *neighbours;
    guint32 *places; /* by function: one more than its index in @neighbours */
    GString *scratch;
} Graph;

static void add_neighbour(const Graph *graph, MpFunctionId function, guint32 index)
{
    const MpAnalysis *analysis = graph->analysis;
    MpArc arc = analysis->arcs->items[index];
    guint32 cycle = analysis->cycle_of[arc.callee];

    if (graph->places[function] == 0) {
        gboolean inner = mp_analysis_arc_is_inner(analysis, arc);
        gint64 of_calls =
            cycle != 0 ? analysis->cycles[cycle - 1].calls : analysis->calls[arc.callee];
        Neighbour first = { .function = function,
                            .inner = inner,
                            .of_calls = inner ? 0 : of_calls };

        g_array_append_val(graph->neighbours, first);
        graph->places[function] = graph->neighbours->len;
        mp_prefetch(mp_report_name(graph->report, function));
    }

    Neighbour *neighbour =
        &g_array_index(graph->neighbours, Neighbour, graph->places[function] - 1);
    neighbour->cost += mp_analysis_arc_cost(analysis, index);
    neighbour->calls = analysis->profile->counts_calls ? neighbour->calls + arc.calls : MP_UNKNOWN;
}

static void add_callers(const Graph *graph, MpFunctionId callee, gboolean with_inner)
{
    for (guint32 i = graph->callers->first[callee]; i < graph->callers->first[callee + 1]; i++) {
        guint32 index = graph->callers->indexes[i];
        MpArc arc = graph->analysis->arcs->items[index];

        if (arc.caller != callee && (with_inner || !mp_analysis_arc_is_inner(graph->analysis, arc)))
            add_neighbour(graph, arc.caller, index);
    }
}

static void add_callees(const Graph *graph, MpFunctionId caller, gboolean with_inner)
{
    const MpArcs *arcs = graph->analysis->arcs;

    for (guint32 i = arcs->first[caller]; i < arcs->first[caller + 1]; i++) {
        MpArc arc = arcs->items[i];

        if (arc.callee != caller && (with_inner || !mp_analysis_arc_is_inner(graph->analysis, arc)))
            add_neighbour(graph, arc.callee, i);
    }
}

static inline void prefetch_function(const Graph *graph, MpFunctionId id)
{
    mp_report_prefetch(graph->report, id);
    mp_prefetch(&graph->places[id]);
    mp_prefetch(&graph->numbering->of_function[id]);
    if (graph->analysis->components != NULL)
        mp_prefetch(&graph->analysis->components->of[id]);
}

/* Entries come in no order of memory, so each step towards those from @next on is started early. */
static inline void prefetch_entries(const Graph *graph, const MpFunctionId *next, guint32 left)
{
    const MpCallers *callers = graph->callers;
    const MpArcs *arcs = graph->analysis->arcs;

    if (left <= 4)
        return;
    mp_prefetch(&callers->first[next[4]]);
    mp_prefetch(&arcs->first[next[4]]);
    mp_prefetch(&callers->indexes[callers->first[next[3]]]);
    mp_prefetch(&arcs->items[arcs->first[next[3]]]);
    for (guint32 i = callers->first[next[2]]; i < callers->first[next[2] + 1]; i++)
        mp_prefetch(&arcs->items[callers->indexes[i]]);
    prefetch_function(graph, next[1]);
    for (guint32 i = callers->first[next[1]]; i < callers->first[next[1] + 1]; i++)
        prefetch_function(graph, arcs->items[callers->indexes[i]].caller);
    for (guint32 i = arcs->first[next[1]]; i < arcs->first[next[1] + 1]; i++)
        prefetch_function(graph, arcs->items[i].callee);
}

static int compare_neighbours(gconstpointer first, gconstpointer second)
{
    const Neighbour *a = first;
    const Neighbour *b = second;

    if (a->hidden != b->hidden)
        return a->hidden ? 1 : -1;
    if (a->inner != b->inner)
        return a->inner ? 1 : -1;
    if (a->key != b->key)
        return a->key > b->key ? -1 : 1;
    if (a->calls != b->calls)
        return a->calls > b->calls ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

/* Sorts the neighbours, hottest first, and returns how many of them are shown. */
static guint rank_neighbours(const Graph *graph)
{
    GArray *neighbours = graph->neighbours;
    gint64 top = graph->report->options->top;
    guint shown = 0;

    for (guint i = 0; i < neighbours->len; i++) {
        Neighbour *neighbour = &g_array_index(neighbours, Neighbour, i);

        graph->places[neighbour->function] = 0;
        neighbour->key = fabs(mp_cost_sort_key(neighbour->cost));
        neighbour->number = graph->numbering->of_function[neighbour->function];
        /* An arc within a cycle carries nothing, so it goes by the function at its other end. */
        MpCost weight = neighbour->inner
                            ? mp_analysis_inclusive(graph->analysis, neighbour->function)
                            : neighbour->cost;
        neighbour->hidden =
            fabs(mp_cost_sort_key(weight)) < mp_cost_sort_key(graph->report->threshold);
        shown += neighbour->hidden ? 0 : 1;
    }
    if (neighbours->len > 1)
        g_array_sort(neighbours, compare_neighbours);
    return top > 0 ? (guint)MIN(shown, top) : shown;
}

static void skip_bounds(MpTable *table)
{
    mp_cell_blank(table);
    mp_cell_blank(table);
}

static void put_note(MpTable *table, const char *note, const MpCost *cost)
{
    for (int column = 0; column < 3; column++)
        mp_cell_blank(table);
    if (cost != NULL)
        mp_cell_cost(table, *cost);
    else
        mp_cell_blank(table);
    skip_bounds(table);
    mp_cell_blank(table);
    mp_table_indent(table, NEIGHBOUR_INDENT);
    mp_table_tone(table, MP_TONE_FAINT);
    mp_cell_text(table, note);
    mp_table_end_row(table);
}

static void put_hidden(MpTable *table, const Graph *graph, guint shown, const char *noun)
{
    guint hidden = graph->neighbours->len - shown;
    MpCost cost = 0;
    MpNumberText room;

    if (hidden == 0)
        return;
    for (guint i = shown; i < graph->neighbours->len; i++)
        cost += g_array_index(graph->neighbours, Neighbour, i).cost;

    g_autofree char *note = g_strdup_printf("(%s more %s%s)", mp_format_grouped(&room, hidden).data,
                                            noun, mp_plural(hidden));
    put_note(table, note, &cost);
}

static void put_neighbour(MpTable *table, const Graph *graph, guint index, gboolean is_member)
{
    const Neighbour *neighbour = &g_array_index(graph->neighbours, Neighbour, index);
    MpFunctionId id = neighbour->function;

    mp_cell_blank(table);
    mp_cell_blank(table);
    if (is_member)
        mp_cell_cost(table, (MpCost)graph->analysis->self[id]);
    else
        mp_cell_blank(table);
    if (is_member && mp_bounds_member_is_estimate(graph->analysis, id))
        mp_table_prefix(table, "~");
    if (neighbour->inner)
        mp_cell_blank(table);
    else
        mp_cell_cost(table, neighbour->cost);
    skip_bounds(table);
    if (is_member)
        mp_cell_calls(table, graph->analysis->calls[id], '+', graph->analysis->self_calls[id]);
    else
        mp_cell_calls(table, neighbour->calls, '/', neighbour->of_calls);
    mp_table_indent(table, is_member ? NEIGHBOUR_INDENT / 2 : NEIGHBOUR_INDENT);
    mp_cell_function(table, graph->report, id, graph->numbering, graph->scratch);
    mp_table_end_row(table);
}

static void put_callers(MpTable *table, const Graph *graph)
{
    guint shown = rank_neighbours(graph);

    if (graph->neighbours->len == 0)
        put_note(table, "<spontaneous>", NULL);
    put_hidden(table, graph, shown, "caller");
    while (shown-- > 0)
        put_neighbour(table, graph, shown, FALSE);
    g_array_set_size(graph->neighbours, 0);
}

static void put_below(MpTable *table, const Graph *graph, gboolean are_members)
{
    guint shown = rank_neighbours(graph);

    for (guint i = 0; i < shown; i++)
        put_neighbour(table, graph, i, are_members);
    put_hidden(table, graph, shown, are_members ? "member" : "callee");
    g_array_set_size(graph->neighbours, 0);
}

static void put_number(MpTable *table, guint32 number)
{
    MpNumberText room;
    char text[sizeof room];
    char *end = g_stpcpy(g_stpcpy(g_stpcpy(text, "["), mp_format_integer(&room, number).data), "]");

    mp_cell_figure(table, mp_text_between(text, end));
}

static void put_function_entry(MpTable *table, const Graph *graph, MpFunctionId id)
{
    const MpAnalysis *analysis = graph->analysis;

    add_callers(graph, id, TRUE);
    put_callers(table, graph);

    put_number(table, graph->numbering->of_function[id]);
    mp_cell_share(table, graph->report, mp_analysis_inclusive(analysis, id));
    mp_cell_cost(table, (MpCost)analysis->self[id]);
    mp_cells_inclusive(table, graph->report, graph->bounds, id);
    mp_cell_calls(table, analysis->calls[id], '+', analysis->self_calls[id]);
    mp_table_tone(table, MP_TONE_STRONG);
    mp_cell_function(table, graph->report, id, graph->numbering, graph->scratch);
    mp_table_end_row(table);

    add_callees(graph, id, TRUE);
    put_below(table, graph, FALSE);
}

static void put_cycle_entry(MpTable *table, const Graph *graph, guint32 index)
{
    const MpCycle *cycle = &graph->analysis->cycles[index];
    guint32 number = graph->numbering->of_cycle[index];
    g_autofree char *name = g_strdup_printf("<cycle %u as a whole> [%u]", index + 1, number);

    for (guint32 m = 0; m < cycle->n_members; m++)
        add_callers(graph, cycle->members[m], FALSE);
    put_callers(table, graph);

    put_number(table, number);
    mp_cell_share(table, graph->report, cycle->inclusive);
    mp_cell_cost(table, (MpCost)cycle->self);
    mp_table_prefix(table, mp_bounds_cycle_is_estimate(graph->analysis, index) ? "~" : NULL);
    mp_cell_cost(table, cycle->inclusive);
    skip_bounds(table);
    mp_cell_calls(table, cycle->calls, '+', cycle->internal_calls);
    mp_table_tone(table, MP_TONE_STRONG);
    mp_cell_text(table, name);
    mp_table_end_row(table);

    for (guint32 m = 0; m < cycle->n_members; m++) {
        Neighbour member = { .function = cycle->members[m],
                             .cost = mp_analysis_inclusive(graph->analysis, cycle->members[m]) };
        g_array_append_val(graph->neighbours, member);
    }
    put_below(table, graph, TRUE);
    for (guint32 m = 0; m < cycle->n_members; m++)
        add_callees(graph, cycle->members[m], FALSE);
    put_below(table, graph, FALSE);
}

/* Whether the entry of cycle @index belongs before that of @id, which is MP_NONE at the end. */
static gboolean cycle_is_due(const Graph *graph, guint32 index, MpFunctionId id)
{
    MpSortKey sort = graph->report->options->sort;

    if (id == MP_NONE)
        return graph->all_wanted && graph->report->options->top == 0 &&
               graph->analysis->cycles[index].inclusive >= graph->report->threshold;
    return graph->all_wanted && (sort == MP_SORT_DEFAULT || sort == MP_SORT_INCLUSIVE) &&
           graph->numbering->of_cycle[index] < graph->numbering->of_function[id];
}

static void put_cycle_once(MpTable *table, const Graph *graph, guint32 index, guint8 *listed,
                           gboolean *any)
{
    if (listed[index])
        return;
    if (*any)
        mp_table_gap(table);
    put_cycle_entry(table, graph, index);
    listed[index] = TRUE;
    *any = TRUE;
}

static void put_entries(MpTable *table, gpointer data)
{
    const Graph *graph = data;
    const MpSelection *selection = graph->selection;
    g_autofree guint8 *listed = MP_NEW_ARRAY(guint8, graph->analysis->n_cycles);
    guint32 next_cycle = 0;
    gboolean any = FALSE;

    for (guint32 i = 0; i <= selection->count; i++) {
        MpFunctionId id = i < selection->count ? selection->functions[i] : MP_NONE;

        prefetch_entries(graph, selection->functions + i, selection->count - i);
        while (next_cycle < graph->analysis->n_cycles && cycle_is_due(graph, next_cycle, id))
            put_cycle_once(table, graph, next_cycle++, listed, &any);
        if (id == MP_NONE)
            break;
        if (graph->analysis->cycle_of[id] != 0 && graph->all_wanted)
            put_cycle_once(table, graph, graph->analysis->cycle_of[id] - 1, listed, &any);
        if (any)
            mp_table_gap(table);
        put_function_entry(table, graph, id);
        any = TRUE;
    }
}

static void put_arc_rows(MpTable *table, const Graph *graph, MpFunctionId id, gboolean as_callee)
{
    rank_neighbours(graph);
    for (guint i = 0; i < graph->neighbours->len; i++) {
        const Neighbour *neighbour = &g_array_index(graph->neighbours, Neighbour, i);

        mp_cell_text(table, mp_report_name(graph->report, as_callee ? neighbour->function : id));
        mp_cell_text(table, mp_report_name(graph->report, as_callee ? id : neighbour->function));
        mp_cell_count(table, neighbour->calls);
        mp_cell_cost(table, neighbour->cost);
        mp_table_end_row(table);
    }
    g_array_set_size(graph->neighbours, 0);
}

/* Every arc that has a listed function at either end, once. */
static void put_arcs(MpTable *table, gpointer data)
{
    const Graph *graph = data;
    const MpArcs *arcs = graph->analysis->arcs;
    g_autofree guint8 *listed = MP_NEW_ARRAY(guint8, graph->analysis->n_functions);

    for (guint32 f = 0; f < graph->selection->count; f++)
        listed[graph->selection->functions[f]] = TRUE;
    for (guint32 f = 0; f < graph->selection->count; f++) {
        MpFunctionId id = graph->selection->functions[f];

        for (guint32 i = graph->callers->first[id]; i < graph->callers->first[id + 1]; i++) {
            guint32 index = graph->callers->indexes[i];

            if (!listed[arcs->items[index].caller])
                add_neighbour(graph, arcs->items[index].caller, index);
        }
        put_arc_rows(table, graph, id, TRUE);
        for (guint32 i = arcs->first[id]; i < arcs->first[id + 1]; i++)
            add_neighbour(graph, arcs->items[i].callee, i);
        put_arc_rows(table, graph, id, FALSE);
    }
}

void mp_list_call_graph(MpReport *report, MpDocument *document, const guint8 *wanted)
{
    static const MpTableColumn ARC_COLUMNS[] = {
        { NULL, "caller", TRUE },
        { NULL, "callee", TRUE },
        { NULL, "calls", FALSE },
        { NULL, "cost", FALSE },
    };
    const MpTableColumn columns[] = {
        { "index", NULL, TRUE },
        { "incl %", NULL, FALSE },
        { "self", NULL, FALSE },
        { "inclusive", NULL, FALSE },
        { report->options->bounds ? "at least" : NULL, NULL, FALSE },
        { report->options->bounds ? "at most" : NULL, NULL, FALSE },
        { mp_report_has_calls(report) ? "calls" : NULL, NULL, FALSE },
        { "function (callers above, callees below)", NULL, TRUE },
    };
    const MpAnalysis *analysis = report->analysis;
    g_autoptr(MpSelection) selection = mp_report_select(report, MP_SORT_INCLUSIVE, wanted);
    g_autoptr(MpCallers) callers = mp_callers_new(analysis->arcs, analysis->n_functions);
    g_autoptr(GArray) neighbours = g_array_new(FALSE, FALSE, sizeof(Neighbour));
    g_autofree guint32 *places = MP_NEW_ARRAY(guint32, analysis->n_functions);
    g_autoptr(GString) scratch = g_string_new(NULL);
    Graph graph = { .report = report,
                    .analysis = analysis,
                    .selection = selection,
                    .numbering = mp_report_numbering(report),
                    .bounds = mp_report_bounds(report, selection),
                    .callers = callers,
                    .all_wanted = wanted == NULL,
                    .neighbours = neighbours,
                    .places = places,
                    .scratch = scratch };
    MpUnit unit = report->metric->unit;

    if (document->style == MP_STYLE_CSV) {
        mp_table_write(document, ARC_COLUMNS, G_N_ELEMENTS(ARC_COLUMNS), unit, put_arcs, &graph);
        return;
    }
    mp_list_heading(report, document, "Call graph");
    mp_table_write(document, columns, G_N_ELEMENTS(columns), unit, put_entries, &graph);
    mp_list_left_out(report, document, selection);
}
