/* gprof's call graph and its index. */
#include "write/mp-gprof-listing.h"

#include "base/mp-memory.h"

#include <stdlib.h>

enum {
    INDEX_COLUMNS = 3,
    TAG_WIDTH = 6,
};

/* How other entries refer to a row: "name <cycle 1> [7]" and a newline. */
typedef struct {
    gsize start;
    guint32 len;
    guint32 cycle;
    gint64 calls; /* from outside, of its cycle if it is in one */
} Label;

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
    GArray *links;
} Graph;

/* A row, by what it is sorted on. */
typedef struct {
    double time;
    gint64 calls;
    const char *symbol;
    guint32 row;
} Key;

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

static const char EXPLANATION[] =
    "\n"
    "The call graph has an entry for each function, dearest first, between rules.\n"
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
    "Functions that call each other in a ring form a cycle, which is treated as one\n"
    "function and has an entry that lists its members. Calls within it carry no\n"
    "cost, and are counted after the plus sign. An index number in round brackets\n"
    "is that of a function whose entry was left out.\n";

static int compare_rows(const Key *a, const Key *b)
{
    return (a->row > b->row) - (a->row < b->row);
}

static int compare_by_name(const void *first, const void *second)
{
    int order = strcmp(((const Key *)first)->symbol, ((const Key *)second)->symbol);

    return order != 0 ? order : compare_rows(first, second);
}

static int compare_entries(const void *first, const void *second)
{
    const Key *a = first;
    const Key *b = second;

    if (a->time != b->time)
        return a->time > b->time ? -1 : 1;
    if (a->symbol == NULL || b->symbol == NULL)
        return a->symbol == b->symbol ? compare_rows(a, b) : a->symbol == NULL ? -1 : 1;
    if ((a->symbol[0] == '_') != (b->symbol[0] == '_'))
        return a->symbol[0] == '_' ? 1 : -1;
    if (a->calls != b->calls)
        return a->calls > b->calls ? -1 : 1;
    return compare_by_name(a, b);
}

/* Here a key's row is the member's place in its cycle. */
static int compare_members(const void *first, const void *second)
{
    const Key *a = first;
    const Key *b = second;

    if (a->time != b->time)
        return a->time > b->time ? -1 : 1;
    if (a->calls != b->calls)
        return a->calls > b->calls ? -1 : 1;
    return compare_rows(a, b);
}

/* @direction points at 1 for callers, and at -1 for callees. */
static int compare_links(const void *first, const void *second, void *direction)
{
    const Link *a = first;
    const Link *b = second;
    double x = a->times.self + a->times.children;
    double y = b->times.self + b->times.children;
    int order = a->kind != b->kind ? (int)a->kind - (int)b->kind
                : x != y           ? (x > y) - (x < y)
                                   : (a->calls > b->calls) - (a->calls < b->calls);

    return order != 0 ? order * *(int *)direction : (a->place > b->place) - (a->place < b->place);
}

static void number_rows(Graph *graph)
{
    guint32 count = graph->figures->n_functions + graph->figures->n_cycles;
    g_autofree Key *keys = MP_NEW_ARRAY(Key, count);

    for (guint32 i = 0; i < count; i++) {
        const MpGprofRow *row = &graph->figures->rows[i];

        keys[i] = (Key){ row->graph.self + row->graph.children, row->calls, row->symbol, i };
    }
    qsort(keys, count, sizeof *keys, compare_entries);
    for (guint32 i = 0; i < count; i++) {
        graph->ranked[i] = keys[i].row;
        graph->numbers[keys[i].row] = i + 1;
    }
}

static void append_number(GString *out, const char *before, guint32 number, char after)
{
    MpNumberText room;

    g_string_append(out, before);
    g_string_append(out, mp_format_integer(&room, number).data);
    g_string_append_c(out, after);
}

static void append_tag(const Graph *graph, guint32 row, GString *out)
{
    gboolean printed = graph->figures->rows[row].in_graph;

    append_number(out, printed ? "[" : "(", graph->numbers[row], printed ? ']' : ')');
}

static const Label *label_of(Graph *graph, MpFunctionId function)
{
    Label *label = &graph->labels[function];
    GString *text = graph->label_text;

    if (label->len > 0)
        return label;
    label->start = text->len;
    label->cycle = graph->figures->rows[function].cycle;
    label->calls = mp_gprof_whole(graph->figures, function)->calls;
    mp_gprof_append_name(graph->listing, function, FALSE, graph->scratch, text);
    if (label->cycle != 0)
        append_number(text, " <cycle ", label->cycle, '>');
    append_tag(graph, function, g_string_append_c(text, ' '));
    label->len = (guint32)(g_string_append_c(text, '\n')->len - label->start);
    return label;
}

static void put_label(Graph *graph, MpFunctionId function)
{
    const Label *label = label_of(graph, function);

    mp_put_text(graph->out, (MpText){ graph->label_text->str + label->start, label->len });
}

static void put_times(Graph *graph, MpGprofTimes times, int indent)
{
    mp_put_repeated(graph->out, ' ', (gsize)indent);
    mp_put_padded_fixed(graph->out, times.self / graph->listing->rate, 7, 2);
    mp_put_char(graph->out, ' ');
    mp_put_padded_fixed(graph->out, times.children / graph->listing->rate, 7, 2);
    mp_put_char(graph->out, ' ');
}

/* "  calls+more   ", or with no @sign blanks in place of the second. */
static void put_calls(Graph *graph, gint64 calls, char sign, gint64 more, gsize gap)
{
    mp_put_padded_integer(graph->out, calls, 7);
    if (sign != 0) {
        mp_put_char(graph->out, sign);
        mp_put_padded_integer(graph->out, more, -7);
    }
    mp_put_repeated(graph->out, ' ', gap + (sign != 0 ? 0 : 8));
}

static void add_link(Graph *graph, guint32 index, gboolean to_caller)
{
    MpArc arc = graph->figures->arcs->items[index];
    const Label *caller = label_of(graph, arc.caller);
    const Label *callee = label_of(graph, arc.callee);
    Link link = { .times = graph->figures->arc_times[index],
                  .calls = arc.calls,
                  .callee_calls = callee->calls,
                  .other = to_caller ? arc.caller : arc.callee,
                  .place = graph->links->len,
                  .kind = LINK_OUTSIDE };

    if (arc.caller == arc.callee)
        link.kind = LINK_SELF;
    else if (callee->cycle != 0 && callee->cycle == caller->cycle)
        link.kind = LINK_WITHIN_CYCLE;
    g_array_append_val(graph->links, link);
}

static void put_links(Graph *graph, int direction)
{
    if (graph->links->len > 1)
        qsort_r(graph->links->data, graph->links->len, sizeof(Link), compare_links, &direction);
    for (guint i = 0; i < graph->links->len; i++) {
        const Link *link = &g_array_index(graph->links, Link, i);

        if (link->kind == LINK_OUTSIDE) {
            put_times(graph, link->times, 13);
            put_calls(graph, link->calls, '/', link->callee_calls, 5);
        } else {
            mp_put_repeated(graph->out, ' ', 29);
            put_calls(graph, link->calls, 0, 0, 5);
        }
        put_label(graph, link->other);
    }
    g_array_set_size(graph->links, 0);
}

/* All of an entry's own line but its name. From [10000] on, gprof cuts the bracket off. */
static void put_own_figures(Graph *graph, guint32 index)
{
    const MpGprofRow *row = &graph->figures->rows[index];
    GString *tag = g_string_truncate(graph->scratch, 0);

    append_tag(graph, index, tag);
    mp_put_padded(graph->out, (MpText){ tag->str, MIN(tag->len, TAG_WIDTH) }, -(TAG_WIDTH + 1));
    mp_put_padded_fixed(graph->out, 100 * (row->graph.self + row->graph.children) / graph->total, 5,
                        1);
    put_times(graph, row->graph, 1);
    if (row->symbol != NULL && row->calls == 0 && row->self_calls == 0)
        mp_put_repeated(graph->out, ' ', 16);
    else
        put_calls(graph, row->calls, row->self_calls != 0 ? '+' : 0, row->self_calls, 1);
}

static void put_function(Graph *graph, MpFunctionId function)
{
    const MpCallers *callers = graph->figures->callers;
    const MpArcs *arcs = graph->figures->arcs;

    for (guint32 i = callers->first[function]; i < callers->first[function + 1]; i++)
        add_link(graph, callers->indexes[i], TRUE);
    if (graph->links->len == 0)
        mp_put_padded(graph->out, mp_text("<spontaneous>\n"), 63);
    put_links(graph, 1);
    put_own_figures(graph, function);
    put_label(graph, function);
    for (guint32 i = arcs->first[function]; i < arcs->first[function + 1]; i++)
        add_link(graph, i, FALSE);
    put_links(graph, -1);
}

static void put_cycle(Graph *graph, guint32 index)
{
    const MpGprofFigures *figures = graph->figures;
    guint32 number = figures->rows[index].cycle;
    const MpFunctionId *members = figures->members + figures->first_member[number - 1];
    guint32 count = figures->first_member[number] - figures->first_member[number - 1];
    g_autofree Key *keys = MP_NEW_ARRAY(Key, count);

    put_own_figures(graph, index);
    mp_put_format(graph->out, "<cycle %u as a whole> [%u]\n", number, graph->numbers[index]);
    for (guint32 m = 0; m < count; m++) {
        const MpGprofRow *row = &figures->rows[members[m]];

        keys[m] =
            (Key){ row->graph.self + row->graph.children, row->calls + row->self_calls, NULL, m };
    }
    qsort(keys, count, sizeof *keys, compare_members);
    for (guint32 m = 0; m < count; m++) {
        const MpGprofRow *row = &figures->rows[members[keys[m].row]];

        put_times(graph, row->graph, 13);
        put_calls(graph, row->calls, row->self_calls != 0 ? '+' : 0, row->self_calls, 5);
        put_label(graph, members[keys[m].row]);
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

static void put_entries(Graph *graph)
{
    for (guint32 i = 0; i < graph->figures->n_functions + graph->figures->n_cycles; i++) {
        const MpGprofRow *row = &graph->figures->rows[graph->ranked[i]];
        gboolean is_used = row->calls != 0 || row->self_calls != 0 || row->graph.self != 0 ||
                           row->graph.children != 0;

        if (!row->in_graph || row->no_entry || !(is_used || graph->listing->lists_unused))
            continue;
        if (row->symbol != NULL)
            put_function(graph, graph->ranked[i]);
        else
            put_cycle(graph, graph->ranked[i]);
        mp_put(graph->out, "-----------------------------------------------\n");
    }
}

/* Returns the new @column, in which gprof does not count the spaces around a tag. */
static gint64 put_index_cell(Graph *graph, guint32 row, gint64 column, gint64 start, GString *cell)
{
    append_tag(graph, row, g_string_assign(cell, " "));
    column += (gint64)cell->len - 1;
    if (column < start + 5) {
        mp_put_repeated(graph->out, ' ', (gsize)(start + 5 - column));
        column = start + 5;
    }

    gsize name_start = g_string_append_c(cell, ' ')->len;
    if (row < graph->figures->n_functions)
        mp_gprof_append_name(graph->listing, row, TRUE, graph->scratch, cell);
    else
        append_number(cell, "<cycle ", graph->figures->rows[row].cycle, '>');
    mp_put_text(graph->out, (MpText){ cell->str, cell->len });
    return column + (gint64)(cell->len - name_start);
}

static void put_index(Graph *graph)
{
    const MpGprofFigures *figures = graph->figures;
    g_autofree Key *keys = MP_NEW_ARRAY(Key, (gsize)figures->n_functions + figures->n_cycles);
    g_autoptr(GString) cell = g_string_new(NULL);
    gint64 width = (graph->listing->width - 1) / INDEX_COLUMNS;
    gsize count = 0;

    for (MpFunctionId id = 0; id < figures->n_functions; id++) {
        if (figures->rows[id].in_index || graph->listing->lists_unused)
            keys[count++] = (Key){ .symbol = figures->rows[id].symbol, .row = id };
    }
    qsort(keys, count, sizeof *keys, compare_by_name);
    for (guint32 i = 0; i < figures->n_cycles; i++)
        keys[count++].row = figures->n_functions + i;

    gsize lines = (count + INDEX_COLUMNS - 1) / INDEX_COLUMNS;
    mp_put(graph->out, "Index by function name\n\n");
    for (gsize line = 0; line < lines; line++) {
        gint64 column = 0;
        gint64 start = 0;

        for (gsize i = line; i < count; i += lines, start += width)
            column = put_index_cell(graph, keys[i].row, column, start, cell);
        mp_put_char(graph->out, '\n');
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
    g_autoptr(GArray) links = g_array_new(FALSE, FALSE, sizeof(Link));
    Graph graph = { .listing = listing,
                    .figures = figures,
                    .out = out,
                    .total = figures->graph_total > 0 ? figures->graph_total : 1,
                    .ranked = ranked,
                    .numbers = numbers,
                    .labels = labels,
                    .label_text = label_text,
                    .scratch = scratch,
                    .links = links };

    number_rows(&graph);
    put_head(&graph);
    put_entries(&graph);
    if (listing->explains)
        mp_put(out, EXPLANATION);
    mp_put(out, MP_GPROF_PAGE_BREAK);
    put_index(&graph);
}
