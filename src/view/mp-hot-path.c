#include "view/mp-hot-path.h"

#include "analyze/mp-recursion.h"
#include "analyze/mp-unroll-cycle.h"
#include "analyze/mp-unroll.h"
#include "base/mp-memory.h"
#include "view/mp-call-graph.h"

#define SMALLEST_SHARE 0.02L
#define MAX_STEPS_BACK 100

static MpPathRow *last_row(const GArray *path)
{
    return &g_array_index(path, MpPathRow, path->len - 1);
}

static gboolean is_hot(const MpReport *report, MpCost cost)
{
    return fabsl(cost) > SMALLEST_SHARE * fabsl((MpCost)report->metric->total);
}

static gboolean continues_to(const MpReport *report, const GArray *path, MpCost cost)
{
    if (path->len == 0)
        return cost != 0;
    return fabsl(cost) >= fabsl(last_row(path)->self) && is_hot(report, cost);
}

/* Leaves out labels and loops: a recursion would spread one hot path over many cold ones. */
static void collapse_stacks(const MpReport *report, MpCallTree *tree)
{
    const MpStacks *stacks = &report->profile->stacks;
    g_autofree MpNodeId *copies = mp_find_recursion(report->profile); /* replaced, parents first */

    mp_stacks_root(&tree->stacks, NULL, 0);
    for (MpNodeId id = 0; id < stacks->count; id++) {
        MpNode node = stacks->nodes[id];

        if (mp_node_is_root(node))
            continue;
        copies[id] = copies[id] != 0
                         ? copies[copies[id]]
                         : mp_stacks_child(&tree->stacks, copies[node.parent], node.item);
        if (!mp_column_add(&tree->costs, copies[id],
                           mp_metric_get(report->metric, MP_COLUMN_NODE, id)))
            g_assert_not_reached();
    }
}

static void follow_stacks(const MpReport *report, GArray *path)
{
    g_autoptr(MpCallTree) tree = g_new0(MpCallTree, 1);

    collapse_stacks(report, tree);

    g_autofree gint64 *sums = mp_stacks_subtree_sums(&tree->stacks, &tree->costs);
    g_autofree MpNodeId *hottest_child = MP_NEW_ARRAY(MpNodeId, tree->stacks.count);
    const MpFunction *functions = report->profile->functions;
    const MpNode *nodes = tree->stacks.nodes;

    for (MpNodeId id = 1; id < tree->stacks.count; id++) {
        MpNodeId *best = &hottest_child[nodes[id].parent];

        if (*best == 0 || ABS(sums[id]) > ABS(sums[*best]) ||
            (ABS(sums[id]) == ABS(sums[*best]) &&
             mp_function_compare(&functions[nodes[id].item], &functions[nodes[*best].item]) < 0))
            *best = id;
    }
    for (MpNodeId id = hottest_child[0]; id != 0 && continues_to(report, path, (MpCost)sums[id]);
         id = hottest_child[id]) {
        MpPathRow row = { .function = nodes[id].item,
                          .cost = (MpCost)sums[id],
                          .self = (MpCost)mp_column_get(&tree->costs, id) };

        g_array_append_val(path, row);
    }
}

/* The hottest call from @row, which has @share of its function, to one that is not yet @visited. */
static MpPathRow next_row(MpReport *report, MpPathRow *row, MpCost share, const guint8 *visited)
{
    const MpAnalysis *analysis = report->analysis;
    MpNeighbours callees =
        mp_report_neighbours(report, &(MpQuery){ 0 }, (MpEntry){ row->function, 0 }, MP_CALLEES);
    MpPathRow next = { 0 };

    row->self = share * (MpCost)analysis->self[row->function];
    row->self_is_estimate = share < 1 && row->self != 0;
    for (guint i = 0; i < callees.count && !isnan(callees.items[i].cost); i++) {
        const MpNeighbour *callee = &callees.items[i];
        MpCost cost = MIN(share * callee->cost, row->cost - row->self);

        if (!visited[callee->function] && cost > next.cost) {
            next = (MpPathRow){ callee->function, .cost = cost,
                                .is_estimate = row->is_estimate || share < 1 || callee->inner ||
                                               analysis->metric->evidence != MP_EVIDENCE_ARCS };
        }
    }
    return next;
}

static MpCost share_of(MpCost part, MpCost whole)
{
    return fabsl(part) < fabsl(whole) * (1 - 1e-9L) ? part / whole : 1;
}

/* Whether @function is in a cycle whose calls were only counted. */
static gboolean is_in_counted_cycle(const MpAnalysis *analysis, MpFunctionId function)
{
    guint32 number = analysis->cycle_of[function];

    return number != 0 && !analysis->cycles[number - 1].has_inner_costs;
}

/*
 * The arcs of such a cycle carry nothing, so @path goes on by the paths that a call tree has there.
 * Returns the first row that it does not take: one outside the cycle, or one that is too cold.
 */
static MpPathRow cross_cycle(MpReport *report, MpCycleUnroller *unroller, GArray *path,
                             guint8 *visited)
{
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(MpCycleEntry));
    g_array_append_val(entries, ((MpCycleEntry){ last_row(path)->function, 1 }));

    const GArray *found = mp_unroll_cycle_alone(unroller, entries);
    const MpCyclePath *inner = &g_array_index(found, MpCyclePath, 0);
    g_autofree double *sums = MP_NEW_ARRAY(double, inner[0].end);
    for (guint32 i = inner[0].end; i-- > 0;) {
        sums[i] += inner[i].weight;
        if (i > 0)
            sums[inner[i].parent] += sums[i];
    }

    MpCost scale = sums[0] > 0 ? last_row(path)->cost / sums[0] : 0;
    for (guint32 at = 0, hottest = 0;; at = hottest) {
        MpCost own = mp_analysis_own_cost(report->analysis, inner[at].function);
        MpPathRow next =
            next_row(report, last_row(path), share_of(scale * inner[at].weight, own), visited);

        for (guint32 i = at + 1; i < inner[at].end; i = inner[i].end) {
            if (!visited[inner[i].function] && scale * sums[i] > next.cost) {
                next =
                    (MpPathRow){ inner[i].function, .cost = scale * sums[i], .is_estimate = TRUE };
                hottest = i;
            }
        }
        if (hottest == at || !continues_to(report, path, next.cost))
            return next;
        g_array_append_val(path, next);
        visited[next.function] = TRUE;
    }
}

/* Whether @path ends in a cold function whose hottest call only leads back round a cycle. */
static gboolean is_dead_end(MpReport *report, const GArray *path, const guint8 *visited)
{
    MpFunctionId last = last_row(path)->function;
    MpNeighbours callees =
        mp_report_neighbours(report, &(MpQuery){ 0 }, (MpEntry){ last, 0 }, MP_CALLEES);

    return path->len > 1 && callees.count > 0 && callees.items[0].inner &&
           !isnan(callees.items[0].cost) && visited[callees.items[0].function] &&
           !is_hot(report, (MpCost)report->analysis->self[last]);
}

/* The hottest root, of which there is one. A member of a counted cycle has all the cycle's cost. */
static MpPathRow first_row(MpReport *report)
{
    const MpAnalysis *analysis = report->analysis;
    g_autofree guint8 *roots = mp_find_roots(report->profile, analysis->arcs, analysis->components);
    g_autoptr(MpSelection) top =
        mp_report_select(report, &(MpQuery){ .top = 1 }, MP_SORT_INCLUSIVE, roots);
    MpPathRow row = { top->functions[0], .cost = mp_analysis_inclusive(analysis, top->functions[0]),
                      .is_estimate =
                          mp_report_bounds(report, top)->is_estimate[top->functions[0]] };

    for (guint32 i = 0; i < analysis->n_cycles && analysis->cycles[i].inclusive > row.cost; i++) {
        MpFunctionId head = mp_cycle_head(analysis, &analysis->cycles[i]);

        if (roots[head] && is_in_counted_cycle(analysis, head))
            row = (MpPathRow){ head, .cost = analysis->cycles[i].inclusive, .is_estimate = TRUE };
    }
    return row;
}

static void follow_arcs(MpReport *report, GArray *path)
{
    const MpAnalysis *analysis = report->analysis;
    g_autofree guint8 *visited = MP_NEW_ARRAY(guint8, analysis->n_functions);
    g_autoptr(MpCycleUnroller) unroller = mp_cycle_unroller_new(analysis);
    MpPathRow row = first_row(report);

    for (guint steps_back = 0;;) {
        if (path->len == 0 || continues_to(report, path, row.cost)) {
            g_array_append_val(path, row);
            visited[row.function] = TRUE;
        } else if (++steps_back <= MAX_STEPS_BACK && is_dead_end(report, path, visited)) {
            g_array_set_size(path, path->len - 1);
        } else {
            return;
        }

        MpPathRow *last = last_row(path);
        row = is_in_counted_cycle(analysis, last->function)
                  ? cross_cycle(report, unroller, path, visited)
                  : next_row(report, last,
                             share_of(last->cost, mp_analysis_inclusive(analysis, last->function)),
                             visited);
    }
}

/* The rows that showing frame @index adds: its own, and perhaps one more or less for a gap. */
static int added_rows(const guint8 *shown, guint index)
{
    return 2 - shown[index - 1] - shown[index + 1];
}

/* Returns: (transfer full): by frame, whether it gets a row. Both ends do. */
static guint8 *choose_frames(const GArray *path, guint max_rows)
{
    const MpPathRow *rows = &g_array_index(path, MpPathRow, 0);
    g_autofree double *weights = MP_NEW_ARRAY(double, path->len);
    guint8 *shown = MP_NEW_ARRAY(guint8, path->len);
    int room = (int)max_rows - 3;

    /* Of frames at which nothing leaves, the inner ones say more than the start-up code. */
    shown[0] = shown[path->len - 1] = TRUE;
    for (guint i = 1; i + 1 < path->len; i++)
        weights[i] = (double)fabsl(rows[i].cost - rows[i + 1].cost) + 1 + (double)i / path->len;

    g_autoptr(GArray) ranked = mp_rank_weights(weights, path->len, 1);
    for (guint i = 0; i < ranked->len; i++) {
        guint32 index = g_array_index(ranked, guint32, i);

        if (added_rows(shown, index) <= room) {
            room -= added_rows(shown, index);
            shown[index] = TRUE;
        }
    }
    return shown;
}

GArray *mp_report_hot_path(MpReport *report, guint max_rows)
{
    g_autoptr(GArray) path = g_array_new(FALSE, FALSE, sizeof(MpPathRow));

    if (report->metric->evidence == MP_EVIDENCE_STACKS)
        follow_stacks(report, path);
    else if (report->analysis->components != NULL &&
             mp_metric_has(report->metric, MP_COLUMN_SELF) && report->metric->total != 0)
        follow_arcs(report, path);
    if (path->len <= max_rows)
        return g_steal_pointer(&path);

    g_autofree guint8 *shown = choose_frames(path, max_rows);
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(MpPathRow));
    for (guint i = 0; i < path->len; i++) {
        MpPathRow row = g_array_index(path, MpPathRow, i);

        if (!shown[i] && !(shown[i - 1] && shown[i + 1])) {
            for (row = (MpPathRow){ MP_NONE, .left_out = 1 }; !shown[i + 1]; i++)
                row.left_out++;
        }
        g_array_append_val(rows, row);
    }
    return rows;
}
