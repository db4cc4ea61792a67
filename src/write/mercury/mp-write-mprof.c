/*
 * This layout keeps mprof's conventions, which no other format has: "descendants" includes self; a
 * cycle is propagated as one node but never listed; and a row for an arc shares out the cost of the
 * callee alone, not of its cycle, so the rows of an entry need not add up to it.
 */
#include "write/mp-writers.h"

#include "base/mp-memory.h"
#include "base/mp-sort.h"
#include "symbols/mp-mercury-name.h"

typedef struct {
    const char *share, *amount, *per_call;
    double scale; /* from a stored cost to a printed one */
} Units;

typedef struct {
    MpReport *report;
    const MpAnalysis *analysis;
    MpOutput *out;
    Units units;
    gboolean propagated;
    MpCallers *callers;
    MpStrings *strings;
    const char **names; /* by function; escaped */
    guint32 *numbers;   /* by function */
    GArray *rows;       /* Row: scratch for one side of an entry */
} Listing;

typedef struct {
    const char *name;
    MpFunctionId function;
    guint32 arc;
    gboolean in_cycle;
} Row;

static const char GRAPH_LEGEND[] =
    "call graph profile:\n"
    "\tEach entry is one procedure, on the line that starts with its index. Its\n"
    "\tcallers are above that line and its callees below. Entries go by cost,\n"
    "\tdescendants included.\n\n"
    "\tOn the procedure's own line, the percentage is its share of the whole,\n"
    "\t\"self\" is its own cost, the next figure is that plus what its callees cost\n"
    "\ton its behalf, and \"called+self\" counts calls from others and from itself.\n\n"
    "\tOn a caller's or a callee's line, \"called/total\" is the calls along that\n"
    "\tarc over all calls to the callee, and the costs are that part of the\n"
    "\tcallee's. Calls within a cycle, and self calls, show only their number.\n\n";

static const char FLAT_LEGEND[] =
    "\nflat profile:\n\n"
    "\tOne line for each procedure, by its own cost: its share of the whole, the\n"
    "\trunning sum, its own cost, its calls (self calls too), its own cost for\n"
    "\teach call, the same with descendants, and its name and index.\n\n";

static Units units_of(const MpMetric *metric)
{
    double one = 1 / (double)mp_power_of_ten(metric->unit.decimals);

    if (strcmp(metric->unit.name, MP_NANOSECONDS) == 0)
        return (Units){ "time", "seconds", "ms/call", one * 1e-9 };
    if (strcmp(metric->unit.name, "words") == 0)
        return (Units){ "mem", "k-words", "wds/call", one * 0.001 };
    if (strcmp(metric->unit.name, "cells") == 0)
        return (Units){ "cells", "k-cells", "cls/call", one * 0.001 };
    if (strcmp(metric->unit.name, MP_BYTES) == 0)
        return (Units){ "mem", "k-bytes", "bts/call", one * 0.001 };
    return (Units){ "cost", "k-counts", "cnt/call", one * 0.001 };
}

/* mprof multiplies a count of samples by their length, and the order shows in the last digit. */
static double scaled(const Listing *listing, double cost)
{
    const MpMetric *metric = listing->report->metric;

    if (metric->period > 0 && strcmp(metric->unit.name, MP_NANOSECONDS) == 0 &&
        metric->unit.decimals == 0)
        return cost / (double)metric->period * ((double)metric->period / 1e9);
    return cost * listing->units.scale;
}

static double self_of(const Listing *listing, MpFunctionId id)
{
    return (double)listing->analysis->self[id];
}

static double inclusive_of(const Listing *listing, MpFunctionId id)
{
    return listing->propagated ? (double)mp_analysis_inclusive(listing->analysis, id)
                               : self_of(listing, id);
}

static void append_label(const Listing *listing, const char *label, GString *name)
{
    if (listing->report->options->no_demangle)
        g_string_append(name, label);
    else
        mp_mercury_long_name(mp_text(label), name);
}

static const char *name_of(const Listing *listing, MpFunctionId id)
{
    const MpProfile *profile = listing->report->profile;
    const MpDetails *details = profile->functions[id].details;

    if (listing->names[id] != NULL)
        return listing->names[id];

    g_autoptr(GString) name = g_string_new(NULL);
    g_autoptr(GString) escaped = g_string_new(NULL);
    if (profile->mangling != MP_MANGLING_MERCURY) {
        g_string_append(name, mp_report_name(listing->report, id));
    } else {
        append_label(listing, profile->functions[id].symbol, name);
        for (guint i = details != NULL ? details->aliases->len : 0; i-- > 0;)
            append_label(listing, details->aliases->pdata[i], g_string_append(name, " or "));
    }
    mp_escape(escaped, mp_string_text(name), MP_ESCAPE_MIDLINE);
    return listing->names[id] = mp_strings_copy(listing->strings, mp_text(escaped->str));
}

static void put_name(const Listing *listing, MpFunctionId id, const char *ending)
{
    mp_put(listing->out, name_of(listing, id));
    if (listing->propagated && listing->analysis->cycle_of[id] != 0)
        mp_put_format(listing->out, "  <cycle %u>", listing->analysis->cycle_of[id]);
    mp_put(listing->out, " [");
    mp_put_integer(listing->out, listing->numbers[id]);
    mp_put(listing->out, ending);
}

static void put_figure(const Listing *listing, double value, int width, guint decimals)
{
    mp_put_padded_fixed(listing->out, value, width, decimals);
    mp_put_char(listing->out, ' ');
}

static void put_count_row(const Listing *listing, MpFunctionId id, gint64 calls)
{
    mp_put_padded_integer(listing->out, calls, 40);
    mp_put_repeated(listing->out, ' ', 13);
    put_name(listing, id, "]\n");
}

/* The part of its callee's cost that an arc takes: by its share of @sharing calls, or as measured.
 */
static double part_of_callee(const Listing *listing, guint32 index, gint64 sharing)
{
    MpArc arc = listing->analysis->arcs->items[index];
    double whole = inclusive_of(listing, arc.callee);

    if (listing->report->profile->counts_calls)
        return sharing > 0 ? (double)arc.calls / (double)sharing : 0;
    return whole != 0 ? (double)mp_analysis_arc_cost(listing->analysis, index) / whole : 0;
}

static void put_arc_row(const Listing *listing, const Row *row, gint64 sharing)
{
    MpArc arc = listing->analysis->arcs->items[row->arc];
    double part = part_of_callee(listing, row->arc, sharing);

    put_figure(listing, scaled(listing, self_of(listing, arc.callee) * part), 20, 2);
    put_figure(listing, scaled(listing, inclusive_of(listing, arc.callee) * part), 11, 2);
    mp_put_padded_integer(listing->out, arc.calls, 7);
    mp_put_char(listing->out, '/');
    mp_put_padded_integer(listing->out, MAX(listing->analysis->calls[arc.callee], 0), -11);
    mp_put_char(listing->out, ' ');
    put_name(listing, row->function, "]\n");
}

static gboolean was_made(const Listing *listing, MpArc arc)
{
    return arc.calls > 0 || !listing->report->profile->counts_calls;
}

static void add_row(const Listing *listing, guint32 index, MpFunctionId other)
{
    MpArc arc = listing->analysis->arcs->items[index];

    if (arc.caller != arc.callee && was_made(listing, arc)) {
        Row row = { name_of(listing, other), other, index,
                    mp_analysis_arc_is_inner(listing->analysis, arc) };
        g_array_append_val(listing->rows, row);
    }
}

static int compare_rows(gconstpointer first, gconstpointer second)
{
    const Row *a = first;
    const Row *b = second;
    int order = strcmp(a->name, b->name);

    return order != 0 ? order : MP_COMPARE(a->function, b->function);
}

static void put_cycle_rows(const Listing *listing)
{
    for (guint i = 0; i < listing->rows->len; i++) {
        const Row *row = &g_array_index(listing->rows, Row, i);

        if (row->in_cycle)
            put_count_row(listing, row->function, listing->analysis->arcs->items[row->arc].calls);
    }
}

static void put_parents(const Listing *listing, MpFunctionId id)
{
    gint64 outside_calls = 0;

    g_array_set_size(listing->rows, 0);
    for (guint32 i = listing->callers->first[id]; i < listing->callers->first[id + 1]; i++) {
        MpArc arc = listing->analysis->arcs->items[listing->callers->indexes[i]];

        add_row(listing, listing->callers->indexes[i], arc.caller);
        outside_calls += mp_analysis_arc_is_inner(listing->analysis, arc) ? 0 : arc.calls;
    }
    g_array_sort(listing->rows, compare_rows);
    if (listing->rows->len == 0)
        mp_put_padded(listing->out, mp_text("<spontaneous>\n"), 67);
    put_cycle_rows(listing);
    for (guint i = 0; i < listing->rows->len; i++) {
        if (!g_array_index(listing->rows, Row, i).in_cycle)
            put_arc_row(listing, &g_array_index(listing->rows, Row, i), outside_calls);
    }
}

static void put_children(const Listing *listing, MpFunctionId id)
{
    const MpArcs *arcs = listing->analysis->arcs;

    g_array_set_size(listing->rows, 0);
    for (guint32 i = arcs->first[id]; i < arcs->first[id + 1]; i++)
        add_row(listing, i, arcs->items[i].callee);
    g_array_sort(listing->rows, compare_rows);
    for (guint i = 0; i < listing->rows->len; i++) {
        const Row *row = &g_array_index(listing->rows, Row, i);

        if (!row->in_cycle)
            put_arc_row(listing, row, listing->analysis->calls[row->function]);
    }
    put_cycle_rows(listing);
}

static void put_entry(const Listing *listing, MpFunctionId id)
{
    MpOutput *out = listing->out;
    gint64 self_calls = listing->analysis->self_calls[id];
    g_autofree char *index = g_strdup_printf("[%u] ", listing->numbers[id]);

    if (self_calls > 0)
        put_count_row(listing, id, self_calls);
    put_parents(listing, id);

    mp_put_format(out, "%-6s ", index);
    put_figure(listing, mp_report_percent(listing->report, inclusive_of(listing, id)), 5, 1);
    put_figure(listing, scaled(listing, self_of(listing, id)), 7, 2);
    put_figure(listing, scaled(listing, inclusive_of(listing, id)), 11, 2);
    mp_put_padded_integer(out, MAX(listing->analysis->calls[id], 0), 7);
    if (self_calls > 0)
        mp_put_format(out, "+%-7" G_GINT64_FORMAT, self_calls);
    else
        mp_put_repeated(out, ' ', 9);
    put_name(listing, id, "] \n");

    put_children(listing, id);
    if (self_calls > 0)
        put_count_row(listing, id, self_calls);
    mp_put(out, "\n-----------------------------------------------\n\n");
}

/* Two labels can have one long name, so their identities break the tie. */
static const char *name_key(guint32 id, guint index, gconstpointer data)
{
    const Listing *listing = data;

    return index == 0 ? name_of(listing, id)
                      : mp_function_part(&listing->report->profile->functions[id], index - 1);
}

static guint64 inclusive_key(guint32 id, guint index, gconstpointer listing)
{
    return index == 0 ? mp_descending_double(mp_cost_sort_key(inclusive_of(listing, id)))
                      : ~mp_descending_double(self_of(listing, id));
}

static guint64 self_key(guint32 id, guint index, gconstpointer data)
{
    const Listing *listing = data;
    const gint64 keys[] = { listing->analysis->self[id], listing->analysis->calls[id],
                            mp_all_calls(listing->analysis, id), -(gint64)listing->numbers[id] };

    return mp_descending_integer(keys[index]);
}

static void sort_procedures(const Listing *listing, MpFunctionId *ids, guint32 count, MpSortKey key)
{
    static const guint N_NUMBERS[] = {
        [MP_SORT_SELF] = 4, [MP_SORT_INCLUSIVE] = 2, [MP_SORT_NAME] = 0
    };

    mp_sort(ids, count,
            &(MpOrder){ N_NUMBERS[key], key == MP_SORT_SELF ? self_key : inclusive_key,
                        1 + MP_IDENTITY_PARTS, name_key, listing });
}

static void put_call_graph(const Listing *listing, const MpFunctionId *ids, guint32 count)
{
    g_autofree char *share = g_strconcat("%", listing->units.share, NULL);

    mp_put(listing->out, GRAPH_LEGEND);
    mp_put_format(listing->out,
                  "%34scalled/total       parents\n"
                  "index %6s    self descendents  called+self    name           index\n"
                  "%34scalled/total       children\n\n",
                  "", share, "");
    for (guint32 i = 0; i < count; i++)
        put_entry(listing, ids[i]);
}

static void put_flat(const Listing *listing, const MpFunctionId *ids, guint32 count)
{
    Units units = listing->units;
    double sum = 0;

    mp_put(listing->out, FLAT_LEGEND);
    mp_put_format(listing->out,
                  "   %%  cumulative    self              self    total\n"
                  "%5s %10s %8s    calls %8s %8s name\n",
                  units.share, units.amount, units.amount, units.per_call, units.per_call);
    for (guint32 i = 0; i < count; i++) {
        double self = scaled(listing, self_of(listing, ids[i]));
        double inclusive = scaled(listing, inclusive_of(listing, ids[i]));
        gint64 calls = mp_all_calls(listing->analysis, ids[i]);

        put_figure(listing, mp_report_percent(listing->report, self_of(listing, ids[i])), 5, 1);
        put_figure(listing, sum += self, 10, 2);
        put_figure(listing, self, 8, 2);
        mp_put_padded_integer(listing->out, calls, 8);
        mp_put_char(listing->out, ' ');
        put_figure(listing, calls > 0 ? self / (double)calls * 1000 : 0, 8, 2);
        put_figure(listing, calls > 0 ? inclusive / (double)calls * 1000 : 0, 8, 2);
        put_name(listing, ids[i], "] \n");
    }
}

static void put_alphabetic(const Listing *listing, const MpFunctionId *ids, guint32 count)
{
    mp_put(listing->out, "\n\n\nalphabetic listing:\n\n");
    for (guint32 i = 0; i < count; i++)
        mp_put_format(listing->out, "[%u]\t%-30s\n", listing->numbers[ids[i]],
                      name_of(listing, ids[i]));
    mp_put(listing->out, "\n\n");
}

/* Returns: (transfer full): by function, whether mprof would list it. */
static guint8 *find_listed(const Listing *listing)
{
    const MpAnalysis *analysis = listing->analysis;
    gboolean needs_arc = analysis->profile->mangling == MP_MANGLING_MERCURY;
    guint8 *listed = MP_NEW_ARRAY(guint8, analysis->n_functions);
    guint32 unlisted = 0;

    for (guint32 i = 0; i < analysis->arcs->count; i++) {
        MpArc arc = analysis->arcs->items[i];

        if (was_made(listing, arc))
            listed[arc.caller] = listed[arc.callee] = TRUE;
    }
    for (MpFunctionId id = 0; id < analysis->n_functions; id++) {
        listed[id] |= !needs_arc && analysis->active[id];
        unlisted += !listed[id] && analysis->self[id] != 0 ? 1 : 0;
    }
    if (unlisted > 0) {
        mp_warn(listing->report->warnings, "unlisted",
                "mprof's layout leaves out %u procedure%s with cost but no recorded call; the "
                "other formats list them",
                unlisted, mp_plural(unlisted));
    }
    return listed;
}

/* Every procedure has its number, whether or not --top and --threshold leave it an entry. */
static void number_procedures(const Listing *listing, const guint8 *listed)
{
    g_autofree MpFunctionId *ids = MP_NEW_ARRAY(MpFunctionId, listing->analysis->n_functions);
    guint32 count = 0;

    for (MpFunctionId id = 0; id < listing->analysis->n_functions; id++) {
        if (listed[id])
            ids[count++] = id;
    }
    sort_procedures(listing, ids, count, MP_SORT_INCLUSIVE);
    for (guint32 i = 0; i < count; i++)
        listing->numbers[ids[i]] = i + 1;
}

static MpSelection *select_sorted(Listing *listing, const guint8 *listed, MpSortKey default_sort)
{
    MpSelection *selection =
        mp_report_select(listing->report, &listing->report->query, default_sort, listed);

    if (listing->report->query.sort == MP_SORT_DEFAULT)
        sort_procedures(listing, selection->functions, selection->count, default_sort);
    return selection;
}

/* Without the call graph nothing is propagated, as in mprof without -c. */
static gboolean write_mprof(MpReport *report, MpOutput *out, GError **error G_GNUC_UNUSED)
{
    gboolean call_graph = report->options->call_graph || !mp_report_has_chosen_listings(report);
    const MpAnalysis *analysis = report->analysis;
    const MpMetric *metric = report->metric;
    g_autoptr(MpCallers) callers = mp_callers_new(analysis->arcs, analysis->n_functions);
    g_autoptr(MpStrings) strings = mp_strings_new();
    g_autofree const char **names = MP_NEW_ARRAY(const char *, analysis->n_functions);
    g_autofree guint32 *numbers = MP_NEW_ARRAY(guint32, analysis->n_functions);
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(Row));
    Listing listing = { report,  analysis, out,   units_of(metric), call_graph,
                        callers, strings,  names, numbers,          rows };
    g_autofree guint8 *listed = find_listed(&listing);
    gboolean described =
        metric->description != NULL && report->profile->mangling == MP_MANGLING_MERCURY;

    number_procedures(&listing, listed);
    mp_put(out, "*** profiling ");
    mp_put_escaped(out, described ? metric->description : metric->name, MP_ESCAPE_MIDLINE);
    mp_put(out, " ***\n\n");
    if (call_graph) {
        g_autoptr(MpSelection) entries = select_sorted(&listing, listed, MP_SORT_INCLUSIVE);
        put_call_graph(&listing, entries->functions, entries->count);
    }

    g_autoptr(MpSelection) flat = select_sorted(&listing, listed, MP_SORT_SELF);
    put_flat(&listing, flat->functions, flat->count);
    sort_procedures(&listing, flat->functions, flat->count, MP_SORT_NAME);
    put_alphabetic(&listing, flat->functions, flat->count);
    return TRUE;
}

const MpWriter mp_mprof_writer = { .name = "mprof", .write = write_mprof };
