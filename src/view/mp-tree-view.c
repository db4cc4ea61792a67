/*
 * Nodes are opened hottest first until there are enough. That gives --top its meaning here, and
 * keeps the inverted tree, which can be quadratic in the depth of the stacks, from being built.
 */
#include "view/mp-tree-view.h"

#include "base/mp-memory.h"
#include "base/mp-sort.h"

#include <stdlib.h>

enum {
    DEFAULT_ROWS = 2000, /* with neither --top nor --threshold */
    MAX_ROWS = 1000000,
    UNROLLED_NODES = 200000,
};

/* Cost that has been followed as far as @node of the call tree. */
typedef struct {
    MpFunctionId function;
    MpNodeId node;
    gint64 cost;
} PathCost;

typedef struct {
    MpTreeRow row;
    GArray *paths; /* until it is opened */
    guint32 first_child, n_children, n_shown;
} Branch;

typedef struct {
    const MpReport *report;
    const MpQuery *query;
    const MpCallTree *tree;
    const gint64 *sums; /* by node */
    MpNodeId *first_child, *next_sibling;
    GArray *branches; /* the first is the top, which is no row */
} View;

static Branch *branch_at(const View *view, guint32 index)
{
    return &g_array_index(view->branches, Branch, index);
}

static void add_path(const View *view, GArray *paths, MpNodeId node, gint64 cost)
{
    PathCost path = { view->tree->stacks.nodes[node].item, node, cost };

    if (node != 0)
        g_array_append_val(paths, path);
}

static GArray *follow_paths(const View *view, guint32 index)
{
    const MpStacks *stacks = &view->tree->stacks;
    const GArray *paths = branch_at(view, index)->paths;
    GArray *next = g_array_new(FALSE, FALSE, sizeof(PathCost));

    if (!view->query->inverted) {
        MpNodeId node = index == 0 ? 0 : g_array_index(paths, PathCost, 0).node;

        for (MpNodeId child = view->first_child[node]; child != 0;
             child = view->next_sibling[child])
            add_path(view, next, child, view->sums[child]);
    } else if (index == 0) {
        for (MpNodeId node = 0; node < stacks->count; node++) {
            if (mp_column_get(&view->tree->costs, node) != 0)
                add_path(view, next, node, mp_column_get(&view->tree->costs, node));
        }
    } else {
        for (guint i = 0; i < paths->len; i++) {
            PathCost path = g_array_index(paths, PathCost, i);
            add_path(view, next, stacks->nodes[path.node].parent, path.cost);
        }
    }
    return next;
}

static int compare_paths(gconstpointer first, gconstpointer second)
{
    const PathCost *a = first;
    const PathCost *b = second;

    return MP_COMPARE(a->function, b->function);
}

static int compare_branches(const void *first, const void *second, void *data)
{
    const MpTreeRow *a = &((const Branch *)first)->row;
    const MpTreeRow *b = &((const Branch *)second)->row;
    const MpFunction *functions = ((const View *)data)->report->profile->functions;

    if (ABS(a->cost) != ABS(b->cost))
        return ABS(a->cost) > ABS(b->cost) ? -1 : 1;
    if (a->depth != b->depth)
        return a->depth < b->depth ? -1 : 1;
    return mp_function_compare(&functions[a->function], &functions[b->function]);
}

static Branch start_branch(const View *view, guint32 parent, PathCost path)
{
    const MpCallTree *tree = view->tree;
    gboolean counted = tree->has_calls && !view->query->inverted;

    return (Branch){
        .row = { .function = path.function,
                 .parent = parent,
                 .depth = parent == 0 ? 0 : branch_at(view, parent)->row.depth + 1,
                 .self =
                     view->query->inverted ? MP_UNKNOWN : mp_column_get(&tree->costs, path.node),
                 .calls = counted ? mp_column_get(&tree->stacks.calls, path.node) : MP_UNKNOWN },
        .paths = g_array_new(FALSE, FALSE, sizeof(PathCost)),
    };
}

static void open_branch(View *view, guint32 index)
{
    g_autoptr(GArray) paths = follow_paths(view, index);
    guint32 first = view->branches->len;

    g_array_sort(paths, compare_paths);
    for (guint i = 0; i < paths->len; i++) {
        PathCost path = g_array_index(paths, PathCost, i);

        if (i == 0 || path.function != g_array_index(paths, PathCost, i - 1).function) {
            Branch child = start_branch(view, index, path);
            g_array_append_val(view->branches, child);
        }
        branch_at(view, view->branches->len - 1)->row.cost += path.cost;
        g_array_append_val(branch_at(view, view->branches->len - 1)->paths, path);
    }

    Branch *branch = branch_at(view, index);
    g_clear_pointer(&branch->paths, g_array_unref);
    branch->first_child = first;
    branch->n_children = view->branches->len - first;
    qsort_r(branch_at(view, first), branch->n_children, sizeof(Branch), compare_branches, view);
}

static int compare_queued(gconstpointer first, gconstpointer second, gpointer view)
{
    guint32 a = GPOINTER_TO_UINT(first);
    guint32 b = GPOINTER_TO_UINT(second);
    int order = compare_branches(branch_at(view, a), branch_at(view, b), view);

    return order != 0 ? order : MP_COMPARE(a, b);
}

static void queue_next_child(View *view, GSequence *queue, guint32 parent)
{
    const Branch *branch = branch_at(view, parent);
    guint32 child = branch->first_child + branch->n_shown;

    if (branch->n_shown < branch->n_children &&
        (MpCost)ABS(branch_at(view, child)->row.cost) >= view->query->threshold)
        g_sequence_insert_sorted(queue, GUINT_TO_POINTER(child), compare_queued, view);
}

static void open_hottest(View *view)
{
    gint64 rows = view->query->top > 0         ? view->query->top
                  : view->query->threshold > 0 ? MAX_ROWS
                                               : DEFAULT_ROWS;
    g_autoptr(GSequence) queue = g_sequence_new(NULL);

    open_branch(view, 0);
    queue_next_child(view, queue, 0);
    for (rows = MIN(rows, MAX_ROWS); rows > 0 && !g_sequence_is_empty(queue); rows--) {
        GSequenceIter *hottest = g_sequence_get_begin_iter(queue);
        guint32 index = GPOINTER_TO_UINT(g_sequence_get(hottest));
        guint32 parent = branch_at(view, index)->row.parent;

        g_sequence_remove(hottest);
        branch_at(view, parent)->n_shown++;
        open_branch(view, index);
        queue_next_child(view, queue, parent);
        queue_next_child(view, queue, index);
    }
}

/* In an inferred tree, a figure is exact only if it is the function's whole measured cost. */
static void mark_estimates(const View *view, MpTreeRow *row)
{
    const MpAnalysis *analysis = view->report->analysis;
    gboolean is_whole =
        row->cost == analysis->metric->total || (view->query->inverted && row->depth == 0);

    if (row->function != MP_NONE && !view->query->inverted) {
        is_whole |= analysis->metric->evidence == MP_EVIDENCE_ARCS &&
                    !mp_bounds_member_is_estimate(analysis, row->function) &&
                    (MpCost)row->cost == mp_analysis_inclusive(analysis, row->function);
        row->self_is_estimate = view->tree->inferred && row->self != analysis->self[row->function];
    }
    row->is_estimate = view->tree->inferred && !is_whole;
}

static void add_remainder(const View *view, GArray *rows, guint32 index, guint32 parent_row)
{
    const Branch *branch = branch_at(view, index);
    MpTreeRow row = { .function = MP_NONE,
                      .left_out = branch->n_children - branch->n_shown,
                      .parent = parent_row,
                      .depth = index == 0 ? 0 : branch->row.depth + 1,
                      .self = MP_UNKNOWN,
                      .calls = MP_UNKNOWN };

    for (guint32 i = branch->n_shown; i < branch->n_children; i++)
        row.cost += branch_at(view, branch->first_child + i)->row.cost;
    mark_estimates(view, &row);
    if (row.left_out > 0)
        g_array_append_val(rows, row);
}

static GArray *list_rows(const View *view)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(MpTreeRow));
    g_autofree guint32 *listed_children = MP_NEW_ARRAY(guint32, view->branches->len);
    guint32 index = 0;
    guint32 row_index = MP_NONE;

    for (;;) {
        const Branch *branch = branch_at(view, index);

        if (listed_children[index] < branch->n_shown) {
            index = branch->first_child + listed_children[index]++;

            MpTreeRow row = branch_at(view, index)->row;
            row.parent = row_index;
            mark_estimates(view, &row);
            row_index = rows->len;
            g_array_append_val(rows, row);
            continue;
        }
        add_remainder(view, rows, index, row_index);
        if (index == 0)
            return rows;
        index = branch->row.parent;
        row_index = g_array_index(rows, MpTreeRow, row_index).parent;
    }
}

static void clear_branch(gpointer branch)
{
    g_clear_pointer(&((Branch *)branch)->paths, g_array_unref);
}

MpCallTree *mp_report_call_tree(MpReport *report, guint32 max_nodes)
{
    MpCallTree *tree = mp_call_tree_new(report->analysis, max_nodes);

    report->tree_is_inferred = tree->inferred;
    if (tree->inferred)
        mp_warn(report->warnings, MP_WARNING_INFERRED_STACKS, MP_INFERRED_STACKS_MESSAGE);
    return tree;
}

GArray *mp_tree_view_new(MpReport *report, const MpQuery *query)
{
    g_autoptr(MpCallTree) tree = mp_report_call_tree(report, UNROLLED_NODES);
    g_autofree gint64 *sums = mp_stacks_subtree_sums(&tree->stacks, &tree->costs);
    g_autofree MpNodeId *first_child = MP_NEW_ARRAY(MpNodeId, tree->stacks.count);
    g_autofree MpNodeId *next_sibling = MP_NEW_ARRAY(MpNodeId, tree->stacks.count);
    g_autoptr(GArray) branches = g_array_new(FALSE, TRUE, sizeof(Branch));
    View view = { report, query, tree, sums, first_child, next_sibling, branches };

    for (MpNodeId node = tree->stacks.count; node-- > 1;) {
        next_sibling[node] = first_child[tree->stacks.nodes[node].parent];
        first_child[tree->stacks.nodes[node].parent] = node;
    }
    g_array_set_clear_func(branches, clear_branch);
    g_array_set_size(branches, 1);
    open_hottest(&view);
    return list_rows(&view);
}
