/* gprof's call graph. */
#include "write/gprof/mp-gprof-listing.h"

#include "base/mp-memory.h"
#include "base/mp-sort.h"
#include "write/gprof/mp-gprof-line.h"
#include "write/gprof/mp-gprof-names.h"

#include <stdlib.h>

enum {
    TAG_WIDTH = 6,
    FEW_LINKS = 12,
    PREFETCH_STEP = 2,
};

/* How other entries refer to a row: "name <cycle 1> [7]" and a newline. */
typedef struct {
    gsize start;
    guint32 len;
    guint32 cycle;
    gint64 calls; /* from outside, of its cycle if it is in one */
} Label;

typedef enum {
    LINK_SELF,
    LINK_WITHIN_CYCLE,
    LINK_OUTSIDE,
} LinkKind;

/* An arc, as one end's entry lists it. */
typedef struct {
    MpGprofTimes times;
    gint64 calls;
    gint64 callee_calls;
    MpFunctionId other;
    guint32 place;
    LinkKind kind;
} Link;

typedef struct {
    const MpGprofListing *listing;
    const MpGprofFigures *figures;
    MpOutput *out;
    double total;
    guint32 *ranked;  /* the rows, by index number */
    guint32 *numbers; /* by row */
    Label *labels;    /* by function */
    GString *label_text;
    GString *scratch;
    Link *links; /* of the entry being written */
    guint32 n_links;
} Graph;

static const char EXPLANATION[] =
    "\n"
    "The call graph has an entry for each function, hottest first, between rules.\n"
    "The line that starts with an index number is the function's own. Its callers\n"
    "are above that line, and what it calls is below.\n"
    "\n"
    "On the function's own line:\n"
    " % time     its own cost and its children's, as a share of the total\n"
    " self       the cost of its own code\n"
    " children   its share of the cost of the functions that it calls\n"
    " called     calls from other functions; after a plus sign, calls from itself\n"
    "\n"
    "On the line of a caller or a callee:\n"
    " self       the part of the callee's own cost that those calls carry\n"
    " children   likewise, of the cost of the callee's children\n"
    " called     those calls, over all that the callee got from other functions\n"
    "\n"
    "A function with no known caller is marked as spontaneous. Where only calls\n"
    "were counted, as with -pg, shares are estimates that take every call of a\n"
    "function to cost the same; mprofc --bounds shows how far off they can be.\n"
    "\n"
    "Functions that call each other recursively form a cycle, which is treated as one\n"
    "function and has an entry that lists its members. Calls within it carry no\n"
    "cost, and are counted after the plus sign. An index number in round brackets\n"
    "is that of a function whose entry was left out.\n";

static double total_time(const MpGprofRow *row)
{
    return row->graph.self + row->graph.children;
}

/* Of equals, cycles come first, and names that start with an underscore last. */
static guint64 entry_key(guint32 id, guint index, gconstpointer figures)
{
    const MpGprofRow *row = &((const MpGprofFigures *)figures)->rows[id];

    if (index == 0)
        return mp_descending_double(total_time(row));
    if (row->symbol == NULL)
        return 0;
    if (index == 1)
        return row->symbol[0] == '_' ? 2 : 1;
    return mp_descending_integer(row->calls);
}

static guint64 member_key(guint32 id, guint index, gconstpointer figures)
{
    const MpGprofRow *row = &((const MpGprofFigures *)figures)->rows[id];

    return index == 0 ? mp_descending_double(total_time(row))
                      : mp_descending_integer(row->calls + row->self_calls);
}

/* @direction points at 1 for callers, and at -1 for callees. */
static int compare_links(const void *first, const void *second, void *direction)
{
    const Link *a = first;
    const Link *b = second;
    double x = a->times.self + a->times.children;
    double y = b->times.self + b->times.children;
    int order = a->kind != b->kind ? (int)a->kind - (int)b->kind
                : x != y           ? MP_COMPARE(x, y)
                                   : MP_COMPARE(a->calls, b->calls);

    return order != 0 ? order * *(int *)direction : MP_COMPARE(a->place, b->place);
}

static void number_rows(Graph *graph)
{
    guint32 count = graph->figures->n_functions + graph->figures->n_cycles;

    for (guint32 i = 0; i < count; i++)
        graph->ranked[i] = i;
    mp_sort(graph->ranked, count,
            &(MpOrder){ 3, entry_key, 1, mp_gprof_symbol_key, graph->figures });
    for (guint32 i = 0; i < count; i++)
        graph->numbers[graph->ranked[i]] = i + 1;
}

static void append_tag(const Graph *graph, guint32 row, GString *out)
{
    mp_gprof_append_tag(&graph->figures->rows[row], graph->numbers[row], out);
}

static gboolean has_entry(const Graph *graph, const MpGprofRow *row)
{
    gboolean is_used =
        row->calls != 0 || row->self_calls != 0 || row->graph.self != 0 || row->graph.children != 0;

    return row->in_graph && !row->no_entry && (is_used || graph->listing->lists_unused);
}

/* Also makes room for the most links that any entry has. */
static void make_labels(Graph *graph)
{
    const MpGprofFigures *figures = graph->figures;
    GString *text = graph->label_text;
    guint32 most_links = 0;

    for (MpFunctionId id = 0; id < figures->n_functions; id++) {
        guint32 links = MAX(figures->arcs->first[id + 1] - figures->arcs->first[id],
                            figures->callers->first[id + 1] - figures->callers->first[id]);
        Label *label = &graph->labels[id];

        if (links == 0 && !has_entry(graph, &figures->rows[id]))
            continue;
        most_links = MAX(most_links, links);
        *label = (Label){ .start = text->len,
                          .cycle = figures->rows[id].cycle,
                          .calls = mp_gprof_whole(figures, id)->calls };
        mp_gprof_append_name(graph->listing, id, FALSE, text);
        if (label->cycle != 0)
            mp_gprof_append_cycle(label->cycle, g_string_append_c(text, ' '));
        append_tag(graph, id, g_string_append_c(text, ' '));
        label->len = (guint32)(g_string_append_c(text, '\n')->len - label->start);
    }
    graph->links = MP_NEW_ARRAY(Link, most_links);
}

static inline void end_line(const Graph *graph, const char *at, MpFunctionId function)
{
    const Label *label = &graph->labels[function];

    mp_gprof_line_end(graph->out, at,
                      (MpText){ graph->label_text->str + label->start, label->len });
}

static inline char *add_times(char *at, const Graph *graph, MpGprofTimes times, gsize indent)
{
    double rate = graph->listing->rate;

    at = mp_gprof_line_figure(mp_gprof_line_blanks(at, indent), times.self / rate, 7);
    return mp_gprof_line_figure(at, times.children / rate, 7);
}

/* "  calls+more   ", or with no @sign blanks in place of the second. */
static inline char *add_calls(char *at, gint64 calls, char sign, gint64 more, gsize gap)
{
    at = mp_gprof_line_count(at, calls, 7);
    if (sign == 0)
        return mp_gprof_line_blanks(at, gap + 8);
    *at++ = sign;
    return mp_gprof_line_blanks(mp_gprof_line_count(at, more, -7), gap);
}

static inline void add_link(Graph *graph, guint32 index, gboolean to_caller)
{
    MpArc arc = graph->figures->arcs->items[index];
    const Label *caller = &graph->labels[arc.caller];
    const Label *callee = &graph->labels[arc.callee];
    Link link = { .times = graph->figures->arc_times[index],
                  .calls = arc.calls,
                  .callee_calls = callee->calls,
                  .other = to_caller ? arc.caller : arc.callee,
                  .place = graph->n_links,
                  .kind = LINK_OUTSIDE };

    mp_prefetch(graph->label_text->str + (to_caller ? caller : callee)->start);
    if (arc.caller == arc.callee)
        link.kind = LINK_SELF;
    else if (callee->cycle != 0 && callee->cycle == caller->cycle)
        link.kind = LINK_WITHIN_CYCLE;
    graph->links[graph->n_links++] = link;
}

/* Most entries have so few that calling qsort costs more than sorting them. */
static void sort_links(Link *links, guint32 count, int direction)
{
    if (count > FEW_LINKS) {
        qsort_r(links, count, sizeof *links, compare_links, &direction);
        return;
    }
    for (guint32 i = 1; i < count; i++) {
        Link link = links[i];
        guint32 place = i;

        for (; place > 0 && compare_links(&link, &links[place - 1], &direction) < 0; place--)
            links[place] = links[place - 1];
        links[place] = link;
    }
}

static void put_links(Graph *graph, int direction)
{
    sort_links(graph->links, graph->n_links, direction);
    for (guint32 i = 0; i < graph->n_links; i++) {
        const Link *link = &graph->links[i];
        char *at = mp_gprof_line_start(graph->out);

        if (link->kind == LINK_OUTSIDE)
            at = add_calls(add_times(at, graph, link->times, 13), link->calls, '/',
                           link->callee_calls, 5);
        else
            at = add_calls(mp_gprof_line_blanks(at, 29), link->calls, 0, 0, 5);
        end_line(graph, at, link->other);
    }
    graph->n_links = 0;
}

/* All of an entry's own line but its name. From [10000] on, gprof cuts the bracket off. */
static char *start_own_line(const Graph *graph, guint32 index)
{
    const MpGprofRow *row = &graph->figures->rows[index];
    GString *tag = g_string_truncate(graph->scratch, 0);
    char *at = mp_gprof_line_start(graph->out);
    MpNumberText room;

    append_tag(graph, index, tag);
    at = mp_gprof_line_text(at, (MpText){ tag->str, MIN(tag->len, TAG_WIDTH) }, -(TAG_WIDTH + 1));
    at = mp_gprof_line_text(at, mp_format_fixed(&room, 100 * total_time(row) / graph->total, 1), 5);
    at = add_times(at, graph, row->graph, 1);
    if (row->symbol != NULL && row->calls == 0 && row->self_calls == 0)
        return mp_gprof_line_blanks(at, 16);
    return add_calls(at, row->calls, row->self_calls != 0 ? '+' : 0, row->self_calls, 1);
}

static void put_function(Graph *graph, MpFunctionId function)
{
    const MpCallers *callers = graph->figures->callers;
    const MpArcs *arcs = graph->figures->arcs;

    for (guint32 i = callers->first[function]; i < callers->first[function + 1]; i++)
        add_link(graph, callers->indexes[i], TRUE);
    if (graph->n_links == 0)
        mp_put_padded(graph->out, mp_text("<spontaneous>\n"), 63);
    put_links(graph, 1);
    end_line(graph, start_own_line(graph, function), function);
    for (guint32 i = arcs->first[function]; i < arcs->first[function + 1]; i++)
        add_link(graph, i, FALSE);
    put_links(graph, -1);
}

static void put_cycle(Graph *graph, guint32 index)
{
    const MpGprofFigures *figures = graph->figures;
    guint32 number = figures->rows[index].cycle;
    guint32 first = figures->first_member[number - 1];
    guint32 count = figures->first_member[number] - first;
    g_autofree MpFunctionId *members = g_memdup2(figures->members + first, count * sizeof *members);

    mp_output_advance(graph->out, start_own_line(graph, index));
    mp_put_format(graph->out, "<cycle %u as a whole> [%u]\n", number, graph->numbers[index]);
    mp_sort(members, count, &(MpOrder){ .n_numbers = 2, .number = member_key, .data = figures });
    for (guint32 m = 0; m < count; m++) {
        const MpGprofRow *row = &figures->rows[members[m]];
        char *at = add_times(mp_gprof_line_start(graph->out), graph, row->graph, 13);

        at = add_calls(at, row->calls, row->self_calls != 0 ? '+' : 0, row->self_calls, 5);
        end_line(graph, at, members[m]);
    }
}

static void put_head(const Graph *graph)
{
    const MpGprofListing *listing = graph->listing;
    double total = graph->figures->graph_total;
    MpOutput *out = graph->out;

    mp_put(out,
           listing->explains ? "\t\t     Call graph (explanation follows)" : "\t\t\tCall graph");
    mp_put(out, "\n\n\ngranularity: each sample hit covers ");
    mp_put_integer(out, listing->bin_bytes);
    if (total > 0) {
        mp_put(out, " byte(s) for ");
        mp_put_padded_fixed(out, 100 * listing->sample / total, 0, 2);
        mp_put(out, "% of ");
        mp_put_padded_fixed(out, total / listing->rate, 0, 2);
        mp_put_char(out, ' ');
        mp_put_escaped(out, listing->dimension, MP_ESCAPE_TERMINAL);
    } else {
        mp_put(out, " byte(s) no time propagated");
    }
    mp_put(out, "\n\nindex % time    self  children    called     name\n");
}

/* The function that is @steps ahead of the entry at @rank, or MP_NONE. */
static MpFunctionId function_ahead(const Graph *graph, guint32 rank, guint32 steps)
{
    guint32 count = graph->figures->n_functions;

    rank += steps * PREFETCH_STEP;
    return rank < count && graph->ranked[rank] < count ? graph->ranked[rank] : MP_NONE;
}

/* Entries come in no order of memory, so each step of reaching their arcs is started early. */
static inline void prefetch_entries(const Graph *graph, guint32 rank)
{
    const MpCallers *callers = graph->figures->callers;
    const MpArcs *arcs = graph->figures->arcs;
    MpFunctionId id = function_ahead(graph, rank, 4);

    if (id != MP_NONE) {
        mp_prefetch(&callers->first[id]);
        mp_prefetch(&arcs->first[id]);
        mp_prefetch(&graph->figures->rows[id]);
        mp_prefetch(&graph->figures->rows[id].cycle);
        mp_prefetch(&graph->labels[id]);
    }
    if ((id = function_ahead(graph, rank, 3)) != MP_NONE) {
        mp_prefetch(&callers->indexes[callers->first[id]]);
        mp_prefetch(graph->label_text->str + graph->labels[id].start);
        for (guint32 i = arcs->first[id]; i < arcs->first[id + 1]; i += 2) {
            mp_prefetch(&arcs->items[i]);
            mp_prefetch(&graph->figures->arc_times[i]);
        }
    }
    if ((id = function_ahead(graph, rank, 2)) != MP_NONE) {
        for (guint32 i = callers->first[id]; i < callers->first[id + 1]; i++) {
            mp_prefetch(&arcs->items[callers->indexes[i]]);
            mp_prefetch(&graph->figures->arc_times[callers->indexes[i]]);
        }
    }
    if ((id = function_ahead(graph, rank, 1)) != MP_NONE) {
        for (guint32 i = callers->first[id]; i < callers->first[id + 1]; i++)
            mp_prefetch(&graph->labels[arcs->items[callers->indexes[i]].caller]);
        for (guint32 i = arcs->first[id]; i < arcs->first[id + 1]; i++)
            mp_prefetch(&graph->labels[arcs->items[i].callee]);
    }
}

static void put_entries(Graph *graph)
{
    for (guint32 i = 0; i < graph->figures->n_functions + graph->figures->n_cycles; i++) {
        const MpGprofRow *row = &graph->figures->rows[graph->ranked[i]];

        prefetch_entries(graph, i);
        if (!has_entry(graph, row))
            continue;
        if (row->symbol != NULL)
            put_function(graph, graph->ranked[i]);
        else
            put_cycle(graph, graph->ranked[i]);
        mp_put(graph->out, "-----------------------------------------------\n");
    }
}

void mp_gprof_put_graph(const MpGprofListing *listing, MpOutput *out)
{
    const MpGprofFigures *figures = listing->figures;
    gsize n_rows = (gsize)figures->n_functions + figures->n_cycles;
    g_autofree guint32 *ranked = MP_NEW_ARRAY(guint32, n_rows);
    g_autofree guint32 *numbers = MP_NEW_ARRAY(guint32, n_rows);
    g_autofree Label *labels = MP_NEW_ARRAY(Label, figures->n_functions);
    g_autoptr(GString) label_text = g_string_new(NULL);
    g_autoptr(GString) scratch = g_string_new(NULL);
    Graph graph = { .listing = listing,
                    .figures = figures,
                    .out = out,
                    .total = figures->graph_total > 0 ? figures->graph_total : 1,
                    .ranked = ranked,
                    .numbers = numbers,
                    .labels = labels,
                    .label_text = label_text,
                    .scratch = scratch };

    number_rows(&graph);
    make_labels(&graph);
    put_head(&graph);
    put_entries(&graph);
    g_free(graph.links);
    if (listing->explains)
        mp_put(out, EXPLANATION);
    mp_put(out, MP_GPROF_PAGE_BREAK);
    mp_gprof_put_index(listing, numbers, out);
}
