/*
 * The call graph for Graphviz. Unless --top or --threshold says otherwise, it is pruned to what a
 * person can read and `dot` can lay out in a moment.
 */
#include "write/mp-writers.h"
#include "write/pictures/mp-picture.h"

#include "base/mp-memory.h"

enum {
    DEFAULT_MAX_NODES = 60,
    ARCS_PER_NODE = 3,
    NAME_COLUMNS = 48,
    NAME_LINES = 3,
    CAPTION_COLUMNS = 110,
};

#define DEFAULT_SMALLEST_SHARE 0.005

/* An arc is drawn if it carries this much of what a function needs to be drawn. */
#define ARC_THRESHOLD_RATIO 0.2

typedef struct {
    MpReport *report;
    const MpAnalysis *analysis;
    MpOutput *out;
    MpSelection *selection;
    const MpBounds *bounds;
    guint32 *node_of;  /* by function: its place in the selection, from 1; or 0 */
    double threshold;  /* as a cost */
    GArray *arcs;      /* guint32: the indexes of those that are drawn */
    guint32 weak_arcs; /* those that are not, though both their ends are */
} Graph;

static double share_of(const Graph *graph, MpCost cost)
{
    gint64 whole = graph->report->metric->columns[MP_COLUMN_SELF].magnitude;

    return MIN(fabs((double)cost) / MAX((double)whole, 1), 1);
}

/* The way into a hot cycle may cost little itself, so a function weighs what its arcs bring. */
static guint8 *default_functions(const Graph *graph)
{
    const MpAnalysis *analysis = graph->analysis;
    g_autofree double *weights = MP_NEW_ARRAY(double, analysis->n_functions);
    guint8 *wanted = MP_NEW_ARRAY(guint8, analysis->n_functions);

    for (MpFunctionId id = 0; id < analysis->n_functions; id++)
        weights[id] = analysis->active[id] ? fabs((double)mp_analysis_inclusive(analysis, id)) : -1;
    for (guint32 i = 0; analysis->n_cycles > 0 && i < analysis->arcs->count; i++) {
        MpFunctionId callee = analysis->arcs->items[i].callee;

        weights[callee] = MAX(weights[callee], fabs((double)mp_analysis_arc_cost(analysis, i)));
    }

    g_autoptr(GArray) ranked = mp_rank_weights(weights, analysis->n_functions, graph->threshold);
    for (guint i = 0; i < MIN(ranked->len, DEFAULT_MAX_NODES); i++)
        wanted[g_array_index(ranked, guint32, i)] = TRUE;
    return wanted;
}

static void choose_functions(Graph *graph)
{
    MpReport *report = graph->report;
    const MpReportOptions *options = report->options;
    g_autofree guint8 *wanted = NULL;

    graph->threshold = (double)report->query.threshold;
    if (options->top == 0 && report->query.threshold == 0 && !options->threshold.is_share) {
        /* A small graph is drawn whole. */
        if (graph->report->n_active > DEFAULT_MAX_NODES / 2)
            graph->threshold = fabs((double)report->metric->total) * DEFAULT_SMALLEST_SHARE;
        wanted = default_functions(graph);
    }
    graph->selection = mp_report_select(report, &report->query, MP_SORT_INCLUSIVE, wanted);
    graph->bounds = mp_report_bounds(report, graph->selection);
    for (guint32 i = 0; i < graph->selection->count; i++)
        graph->node_of[graph->selection->functions[i]] = i + 1;
}

/* Draws the heaviest arcs, and the heaviest into each function, so that none is cut off. */
static void choose_arcs(Graph *graph)
{
    const MpArcs *arcs = graph->analysis->arcs;
    gboolean unlimited = graph->report->options->threshold.is_share && graph->threshold == 0;
    guint32 room = ARCS_PER_NODE * MAX(graph->selection->count, DEFAULT_MAX_NODES / 2);
    g_autofree double *weights = MP_NEW_ARRAY(double, arcs->count);
    g_autofree guint8 *reached = MP_NEW_ARRAY(guint8, graph->analysis->n_functions);

    for (guint32 i = 0; i < arcs->count; i++) {
        MpArc arc = arcs->items[i];
        gboolean has_ends = graph->node_of[arc.caller] != 0 && graph->node_of[arc.callee] != 0;

        weights[i] = has_ends ? mp_shown_arc_weight(graph->analysis, i) : -1;
    }

    g_autoptr(GArray) ranked = mp_rank_weights(weights, arcs->count, 0);
    for (guint i = 0; i < ranked->len; i++) {
        guint32 index = g_array_index(ranked, guint32, i);
        MpArc arc = arcs->items[index];
        gboolean first = arc.caller != arc.callee && !reached[arc.callee];

        reached[arc.callee] |= (guint8)first;
        if (unlimited || first ||
            (i < room && weights[index] >= graph->threshold * ARC_THRESHOLD_RATIO))
            g_array_append_val(graph->arcs, index);
        else
            graph->weak_arcs++;
    }
}

/* From cool grey through amber to red. The root spreads out the small shares, which are many. */
static void put_heat(MpOutput *out, const char *attribute, double share, gboolean pale)
{
    static const double STOPS[][3][3] = {
        { { 134, 142, 156 }, { 217, 130, 20 }, { 190, 40, 30 } },
        { { 244, 245, 247 }, { 254, 224, 160 }, { 250, 150, 125 } },
    };
    double position = 2 * sqrt(share);
    int stop = position < 1 ? 0 : 1;
    const double *from = STOPS[pale][stop];
    const double *to = STOPS[pale][stop + 1];

    mp_put_format(out, ", %s=\"#", attribute);
    for (int c = 0; c < 3; c++)
        mp_put_format(out, "%02x", (guint)lround(from[c] + (to[c] - from[c]) * (position - stop)));
    mp_put_char(out, '"');
}

/* @ending is Graphviz's: "\\n" centres the line, and "\\l" sets it to the left. */
static void put_wrapped(MpOutput *out, const char *text, gsize columns, const char *ending)
{
    g_autoptr(GPtrArray) lines = mp_wrap_text(text, columns);

    for (guint i = 0; i < lines->len; i++) {
        mp_put_escaped(out, lines->pdata[i], MP_ESCAPE_DOT);
        mp_put(out, ending);
    }
}

static void put_cost(const Graph *graph, const char *before, MpCost cost)
{
    const MpMetric *metric = graph->report->metric;
    g_autofree char *text = mp_describe_share(cost, (MpCost)metric->total, metric->unit);

    mp_put(graph->out, before);
    mp_put_escaped(graph->out, text, MP_ESCAPE_DOT);
}

static void put_calls(MpOutput *out, const char *before, gint64 calls, gint64 self_calls)
{
    MpNumberText room;

    if (calls <= 0 && self_calls <= 0)
        return;
    mp_put_format(out, "%s%s", before, mp_format_grouped(&room, calls).data);
    if (self_calls > 0)
        mp_put_format(out, "+%s", mp_format_grouped(&room, self_calls).data);
    mp_put(out, "×");
}

/* Colour goes by inclusive cost, and the size of the type by self cost. */
static void put_node(const Graph *graph, MpFunctionId id, const char *indent)
{
    const MpAnalysis *analysis = graph->analysis;
    MpCost inclusive = mp_analysis_inclusive(analysis, id);
    MpCost self = (MpCost)analysis->self[id];
    g_autoptr(GString) name = g_string_new(NULL);
    MpOutput *out = graph->out;

    mp_fit_name(name, mp_report_display_name(graph->report, id), NAME_COLUMNS * NAME_LINES);
    if (analysis->profile->functions[id].inlined)
        g_string_append(name, " (inlined)");
    mp_put_format(out, "%sf%u [label=\"", indent, graph->node_of[id]);
    put_wrapped(out, name->str, NAME_COLUMNS, "\\n");
    if (analysis->metric->evidence != MP_EVIDENCE_NONE) {
        put_cost(graph, graph->bounds->is_estimate[id] ? "~" : "", inclusive);
        mp_put(out, "\\n");
    }
    if (graph->bounds->is_estimate[id] && graph->bounds->least != NULL) {
        put_cost(graph, "from ", (MpCost)graph->bounds->least[id]);
        put_cost(graph, " to ", (MpCost)graph->bounds->most[id]);
        mp_put(out, "\\n");
    }
    put_cost(graph, "self ", self);
    put_calls(out, "\\n", analysis->calls[id], analysis->self_calls[id]);
    mp_put_format(out, "\", fontsize=%ld", lround(10 + 10 * sqrt(share_of(graph, self))));
    put_heat(out, "color", share_of(graph, inclusive), FALSE);
    put_heat(out, "fillcolor", share_of(graph, inclusive), TRUE);
    mp_put(out, "];\n");
}

static void put_cycle(const Graph *graph, guint32 index)
{
    const MpCycle *cycle = &graph->analysis->cycles[index];
    guint32 drawn = 0;

    for (guint32 m = 0; m < cycle->n_members; m++)
        drawn += graph->node_of[cycle->members[m]] != 0;
    if (drawn == 0)
        return;
    mp_put_format(graph->out, "  subgraph cluster_cycle_%u {\n    label=\"cycle %u", index + 1,
                  index + 1);
    put_cost(graph, mp_bounds_cycle_is_estimate(graph->analysis, index) ? ": ~" : ": ",
             cycle->inclusive);
    if (drawn < cycle->n_members)
        mp_put_format(graph->out, ", %u of %u members", drawn, cycle->n_members);
    mp_put(graph->out, "\";\n    style=\"rounded,dashed\"; color=\"#5b6472\";\n");
    for (guint32 m = 0; m < cycle->n_members; m++) {
        if (graph->node_of[cycle->members[m]] != 0)
            put_node(graph, cycle->members[m], "    ");
    }
    mp_put(graph->out, "  }\n");
}

/* A share is an estimate, unless it is the whole of a cost that is known. */
static gboolean arc_is_estimate(const Graph *graph, MpArc arc, MpCost cost)
{
    return mp_arcs_are_shares(graph->analysis) && cost != 0 &&
           (graph->bounds->is_estimate[arc.callee] ||
            mp_cost_sort_key(cost) !=
                mp_cost_sort_key(mp_analysis_inclusive(graph->analysis, arc.callee)));
}

static void put_arc(const Graph *graph, guint32 index)
{
    MpArc arc = graph->analysis->arcs->items[index];
    MpCost cost = mp_shown_arc_cost(graph->analysis, index);
    gboolean inner = mp_analysis_arc_is_inner(graph->analysis, arc);
    gboolean is_estimate =
        arc_is_estimate(graph, arc, cost) || mp_analysis_arc_is_overcounted(graph->analysis, index);
    double share = isnan(cost) ? 0 : share_of(graph, cost);
    MpOutput *out = graph->out;
    MpNumberText room;

    mp_put_format(out, "  f%u -> f%u [label=\"", graph->node_of[arc.caller],
                  graph->node_of[arc.callee]);
    if (!isnan(cost))
        mp_put_format(out, " %s%s", is_estimate ? "~" : "",
                      mp_format_cost(&room, cost, graph->report->metric->unit).data);
    put_calls(out, isnan(cost) ? " " : "\\n ", mp_analysis_arc_calls(graph->analysis, index), 0);
    mp_put_format(out, "\", penwidth=%s", mp_format_fixed(&room, 1 + 4 * share, 1).data);
    mp_put_format(out, ", weight=%ld", lround(1 + 20 * share));
    put_heat(out, "color", share, FALSE);
    mp_put(out, inner ? ", style=dashed];\n" : "];\n");
}

static void put_caption(const Graph *graph)
{
    g_autoptr(GPtrArray) lines = mp_caption_of_report(graph->report);
    guint32 left_out = graph->report->n_active - graph->selection->count;
    const MpMetric *metric = graph->report->metric;
    gint64 self = metric->total - metric->unattributed;
    MpNumberText room;

    for (guint32 i = 0; i < graph->selection->count; i++)
        self -= graph->analysis->self[graph->selection->functions[i]];
    mp_put(graph->out, "  label=\"");
    for (guint i = 0; i < lines->len; i++) {
        /* Graphviz refuses a string of over 16 KiB, but joins any number of them. */
        g_autoptr(GString) line = g_string_new(NULL);

        mp_fit_name(line, lines->pdata[i], 8 * CAPTION_COLUMNS);
        mp_put(graph->out, i > 0 ? "\" +\n    \"" : "");
        put_wrapped(graph->out, line->str, CAPTION_COLUMNS, "\\l");
    }
    if (left_out > 0) {
        mp_put_format(graph->out, "\" +\n    \"Not drawn: %s function%s",
                      mp_format_grouped(&room, left_out).data, mp_plural(left_out));
        put_cost(graph, ", with a self cost of ", (MpCost)self);
        mp_put(graph->out, ".\\l");
    }
    if (graph->weak_arcs > 0) {
        mp_put_format(graph->out, "\" +\n    \"Not drawn: %s low-cost arc%s between these.\\l",
                      mp_format_grouped(&room, graph->weak_arcs).data, mp_plural(graph->weak_arcs));
    }
    mp_put(graph->out, "\";\n");
}

static gboolean write_dot(MpReport *report, MpOutput *out, GError **error G_GNUC_UNUSED)
{
    const MpAnalysis *analysis = report->analysis;
    g_autofree guint32 *node_of = MP_NEW_ARRAY(guint32, analysis->n_functions);
    g_autoptr(GArray) arcs = g_array_new(FALSE, FALSE, sizeof(guint32));
    Graph graph = { report, analysis, out, .node_of = node_of, .arcs = arcs };

    choose_functions(&graph);
    choose_arcs(&graph);
    mp_put(out, "digraph profile {\n"
                "  graph [fontname=Helvetica, fontsize=11, labelloc=t, labeljust=l, nodesep=0.25,"
                " ranksep=0.3];\n"
                "  node [fontname=Helvetica, shape=box, style=\"filled,rounded\"];\n"
                "  edge [fontname=Helvetica, fontsize=9, arrowsize=0.7];\n");
    put_caption(&graph);
    for (guint32 c = 0; c < analysis->n_cycles; c++)
        put_cycle(&graph, c);
    for (guint32 i = 0; i < graph.selection->count; i++) {
        if (analysis->cycle_of[graph.selection->functions[i]] == 0)
            put_node(&graph, graph.selection->functions[i], "  ");
    }
    for (guint i = 0; i < arcs->len; i++)
        put_arc(&graph, g_array_index(arcs, guint32, i));
    mp_put(out, "}\n");
    mp_selection_free(graph.selection);
    return TRUE;
}

const MpWriter mp_dot_writer = { .name = "dot", .extensions = ".dot .gv", .write = write_dot };
