#include "view/mp-call-graph.h"

#include "base/mp-memory.h"
#include "base/mp-sort.h"

#include <math.h>

static void prepare(MpReport *report)
{
    if (report->callers != NULL)
        return;
    mp_report_numbering(report);
    report->callers = mp_callers_new(report->analysis->arcs, report->analysis->n_functions);
    report->places = MP_NEW_ARRAY(guint32, report->analysis->n_functions);
}

static void add_arc(MpReport *report, MpFunctionId function, guint32 index)
{
    const MpAnalysis *analysis = report->analysis;
    MpArc arc = analysis->arcs->items[index];
    guint32 cycle = analysis->cycle_of[arc.callee];

    if (report->places[function] == 0) {
        MpNeighbour first = { .function = function,
                              .inner = mp_analysis_arc_is_inner(analysis, arc) };

        if (!first.inner)
            first.of_calls =
                cycle != 0 ? analysis->cycles[cycle - 1].calls : analysis->calls[arc.callee];
        report->places[function] = g_array_append_val(report->neighbours, first)->len;
    }

    MpNeighbour *neighbour =
        &g_array_index(report->neighbours, MpNeighbour, report->places[function] - 1);
    neighbour->cost += neighbour->inner ? mp_analysis_inner_arc_cost(analysis, index)
                                        : mp_analysis_arc_cost(analysis, index);
    neighbour->is_overcounted |=
        neighbour->inner && mp_analysis_arc_is_overcounted(analysis, index);
    neighbour->calls = analysis->profile->counts_calls ? neighbour->calls + arc.calls : MP_UNKNOWN;
}

static void add_arcs(MpReport *report, MpFunctionId id, MpRelation relation, gboolean with_inner)
{
    const MpArcs *arcs = report->analysis->arcs;
    const guint32 *first = relation == MP_CALLERS ? report->callers->first : arcs->first;

    for (guint32 i = first[id]; i < first[id + 1]; i++) {
        guint32 index = relation == MP_CALLERS ? report->callers->indexes[i] : i;
        MpArc arc = arcs->items[index];

        if ((arc.caller != arc.callee || relation == MP_CALLEES_AND_SELF) &&
            (with_inner || !mp_analysis_arc_is_inner(report->analysis, arc)))
            add_arc(report, relation == MP_CALLERS ? arc.caller : arc.callee, index);
    }
}

static void add_cycle(MpReport *report, const MpCycle *cycle, MpRelation relation)
{
    for (guint32 m = 0; m < cycle->n_members; m++) {
        MpNeighbour member = { .function = cycle->members[m],
                               .cost = mp_analysis_inclusive(report->analysis, cycle->members[m]) };

        if (relation == MP_MEMBERS)
            g_array_append_val(report->neighbours, member);
        else
            add_arcs(report, member.function, relation, FALSE);
    }
}

static int compare_neighbours(gconstpointer first, gconstpointer second)
{
    const MpNeighbour *a = first;
    const MpNeighbour *b = second;

    if (a->hidden != b->hidden)
        return a->hidden ? 1 : -1;
    if (isnan(a->key) != isnan(b->key))
        return isnan(a->key) ? 1 : -1;
    if (!isnan(a->key) && a->key != b->key)
        return a->key > b->key ? -1 : 1;
    if (a->calls != b->calls)
        return a->calls > b->calls ? -1 : 1;
    return MP_COMPARE(a->number, b->number);
}

MpNeighbours mp_report_neighbours(MpReport *report, const MpQuery *query, MpEntry entry,
                                  MpRelation relation)
{
    GArray *found = g_array_set_size(report->neighbours, 0);

    prepare(report);
    if (entry.function != MP_NONE)
        add_arcs(report, entry.function, relation, TRUE);
    else
        add_cycle(report, &report->analysis->cycles[entry.cycle], relation);

    MpNeighbour *items = (MpNeighbour *)(void *)found->data;
    MpNeighbours result = { .items = items, .count = found->len, .hidden_cost = NAN };
    for (guint i = 0; i < found->len; i++) {
        MpNeighbour *item = &items[i];
        /* An arc of unknown cost is weighed by the function at its other end. */
        MpCost weight = isnan(item->cost) ? mp_analysis_inclusive(report->analysis, item->function)
                                          : item->cost;

        report->places[item->function] = 0;
        item->key = isnan(item->cost) ? NAN : fabs(mp_cost_sort_key(item->cost));
        item->number = report->numbering.of_function[item->function];
        item->hidden = !mp_query_passes(query, weight);
        result.shown += !item->hidden && (query->top == 0 || result.shown < query->top);
    }
    if (found->len > 1)
        g_array_sort(found, compare_neighbours);
    for (guint i = result.shown; i < found->len; i++) {
        if (!isnan(items[i].cost))
            result.hidden_cost =
                items[i].cost + (isnan(result.hidden_cost) ? 0 : result.hidden_cost);
    }

    /* Under recursion, calls overlap, and their sum means nothing. */
    if (entry.function != MP_NONE &&
        mp_cost_sort_key(result.hidden_cost) >
            mp_cost_sort_key(mp_analysis_component_cost(report->analysis, entry.function)))
        result.hidden_cost = NAN;
    return result;
}

static void add_cycle_once(GArray *entries, guint32 cycle, guint8 *listed)
{
    if (!listed[cycle])
        g_array_append_vals(entries, &(MpEntry){ MP_NONE, cycle }, 1);
    listed[cycle] = TRUE;
}

/* A cycle comes where its cost puts it, and at the latest just before its first member. */
GArray *mp_report_entries(MpReport *report, const MpSelection *selection, gboolean with_cycles)
{
    const MpAnalysis *analysis = report->analysis;
    const MpNumbering *numbering = mp_report_numbering(report);
    const MpQuery *query = &selection->query;
    gboolean by_cost = query->sort == MP_SORT_DEFAULT || query->sort == MP_SORT_INCLUSIVE;
    guint32 n_cycles = with_cycles ? analysis->n_cycles : 0;
    g_autofree guint8 *listed = MP_NEW_ARRAY(guint8, n_cycles);
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(MpEntry));
    guint32 next = 0;

    for (guint32 i = 0; i < selection->count; i++) {
        MpEntry entry = { selection->functions[i], 0 };

        while (by_cost && next < n_cycles &&
               numbering->of_cycle[next] < numbering->of_function[entry.function])
            add_cycle_once(entries, next++, listed);
        if (with_cycles && analysis->cycle_of[entry.function] != 0)
            add_cycle_once(entries, analysis->cycle_of[entry.function] - 1, listed);
        g_array_append_val(entries, entry);
    }
    while (query->top == 0 && next < n_cycles &&
           analysis->cycles[next].inclusive >= query->threshold)
        add_cycle_once(entries, next++, listed);
    return entries;
}

static inline void prefetch_function(const MpReport *report, MpFunctionId id)
{
    const MpAnalysis *analysis = report->analysis;

    mp_prefetch(&analysis->self[id]);
    mp_prefetch(&analysis->calls[id]);
    mp_prefetch(&analysis->cycle_of[id]);
    mp_prefetch(&report->places[id]);
    mp_prefetch(&report->numbering.of_function[id]);
    if (analysis->components != NULL)
        mp_prefetch(&analysis->components->of[id]);
}

/* Entries come in no order of memory. This saves a tenth of the time of a long listing. */
void mp_report_prefetch_entries(MpReport *report, const MpEntry *next, guint left)
{
    const MpCallers *callers = report->callers;
    const MpArcs *arcs = report->analysis->arcs;

    if (left <= 3 || callers == NULL)
        return;

    MpFunctionId one = next[1].function, two = next[2].function, three = next[3].function;
    if (one == MP_NONE || two == MP_NONE || three == MP_NONE)
        return;
    mp_prefetch(&callers->indexes[callers->first[three]]);
    mp_prefetch(&arcs->items[arcs->first[three]]);
    for (guint32 i = callers->first[two]; i < callers->first[two + 1]; i++)
        mp_prefetch(&arcs->items[callers->indexes[i]]);
    prefetch_function(report, one);
    for (guint32 i = callers->first[one]; i < callers->first[one + 1]; i++)
        prefetch_function(report, arcs->items[callers->indexes[i]].caller);
    for (guint32 i = arcs->first[one]; i < arcs->first[one + 1]; i++)
        prefetch_function(report, arcs->items[i].callee);
}
