/*
 * Nodes are taken widest first. No node is wider than its parent, and of equals the parent has the
 * lower index, so that order reaches parents first, and siblings from left to right.
 */
#include "view/mp-flame.h"

#include "base/mp-memory.h"
#include "view/mp-tree-view.h"

#include <float.h>

/* A node that is kept. */
typedef struct {
    MpFlameNode frame;
    MpFlameNode rest; /* its pruned callees */
    guint32 parent;
    guint32 size;      /* the frames of its subtree */
    guint32 next_slot; /* where its next callee goes, among the frames and from the left */
    double next_left;
} Kept;

typedef struct {
    const MpStacks *stacks;
    const double *costs;
    const double *base_costs;
    double *widths;      /* by node */
    guint32 *kept_index; /* by node: its index in @kept, or MP_NONE */
    GArray *kept;
} Layout;

static double base_cost(const Layout *layout, MpNodeId id)
{
    return layout->base_costs != NULL ? layout->base_costs[id] : 0;
}

static double own_width(const Layout *layout, MpNodeId id)
{
    return MAX(fabs(layout->costs[id]), fabs(base_cost(layout, id)));
}

static Kept *kept_at(const Layout *layout, guint32 index)
{
    return &g_array_index(layout->kept, Kept, index);
}

static void measure(Layout *layout)
{
    for (MpNodeId id = layout->stacks->count; id-- > 0;) {
        layout->kept_index[id] = MP_NONE;
        layout->widths[id] += own_width(layout, id);
        if (id > 0)
            layout->widths[layout->stacks->nodes[id].parent] += layout->widths[id];
    }
}

static void keep(Layout *layout, MpNodeId id, guint32 parent, guint32 depth)
{
    Kept kept = { .frame = { .item = id > 0 ? layout->stacks->nodes[id].item : MP_NONE,
                             .depth = depth,
                             .width = layout->widths[id],
                             .self = layout->costs[id],
                             .base_self = base_cost(layout, id) },
                  .rest = { .item = MP_NONE, .depth = depth + 1 },
                  .parent = parent };

    layout->kept_index[id] = layout->kept->len;
    g_array_append_val(layout->kept, kept);
}

static void choose(Layout *layout, const MpFlameOptions *options)
{
    double smallest = MAX(options->smallest, options->smallest_share * layout->widths[0]);
    g_autoptr(GArray) ranked =
        mp_rank_weights(layout->widths, layout->stacks->count, MAX(smallest, DBL_MIN));

    keep(layout, 0, 0, 0);
    for (guint i = 1; i < ranked->len && layout->kept->len < options->max_frames; i++) {
        MpNodeId id = g_array_index(ranked, guint32, i);
        MpNode node = layout->stacks->nodes[id];
        guint32 parent = layout->kept_index[node.parent];

        if (parent == MP_NONE)
            continue;

        guint32 depth = kept_at(layout, parent)->frame.depth + 1;
        if (depth <= options->max_depth &&
            (options->accept == NULL || options->accept(node.item, options->data)))
            keep(layout, id, parent, depth);
    }
}

/* Gives each pruned node's cost to the nearest kept node above it, which becomes its kept_index. */
static void gather_pruned(Layout *layout, MpFlame *flame)
{
    for (MpNodeId id = 1; id < layout->stacks->count; id++) {
        if (layout->kept_index[id] != MP_NONE || layout->widths[id] == 0)
            continue;
        layout->kept_index[id] = layout->kept_index[layout->stacks->nodes[id].parent];

        MpFlameNode *rest = &kept_at(layout, layout->kept_index[id])->rest;
        rest->width += own_width(layout, id);
        rest->total = rest->self += layout->costs[id];
        rest->base_total = rest->base_self += base_cost(layout, id);
        flame->pruned_width += own_width(layout, id);
        flame->pruned++;
    }
}

static void sum_subtrees(Layout *layout)
{
    for (guint32 i = layout->kept->len; i-- > 0;) {
        Kept *kept = kept_at(layout, i);
        Kept *parent = kept_at(layout, kept->parent);

        kept->size += kept->rest.width > 0 ? 2 : 1;
        kept->frame.total += kept->frame.self + kept->rest.total;
        kept->frame.base_total += kept->frame.base_self + kept->rest.base_total;
        if (i > 0) {
            parent->size += kept->size;
            parent->frame.total += kept->frame.total;
            parent->frame.base_total += kept->frame.base_total;
        }
    }
}

static void place(MpFlame *flame, Kept *parent, MpFlameNode *frame, guint32 size)
{
    frame->left = parent->next_left;
    flame->frames[parent->next_slot] = *frame;
    flame->depth = MAX(flame->depth, frame->depth);
    parent->next_slot += size;
    parent->next_left += frame->width;
}

static void place_all(Layout *layout, MpFlame *flame)
{
    Kept above_top = { 0 };

    flame->count = kept_at(layout, 0)->size;
    flame->frames = MP_NEW_ARRAY(MpFlameNode, flame->count);
    for (guint32 i = 0; i < layout->kept->len; i++) {
        Kept *kept = kept_at(layout, i);
        Kept *parent = i > 0 ? kept_at(layout, kept->parent) : &above_top;

        kept->next_slot = parent->next_slot + 1;
        kept->next_left = parent->next_left;
        place(flame, parent, &kept->frame, kept->size);
    }
    for (guint32 i = 0; i < layout->kept->len; i++) {
        Kept *kept = kept_at(layout, i);

        if (kept->rest.width > 0)
            place(flame, kept, &kept->rest, 1);
    }
}

MpFlame *mp_flame_new(const MpStacks *stacks, const double *costs, const double *base_costs,
                      const MpFlameOptions *options)
{
    g_autofree double *widths = MP_NEW_ARRAY(double, stacks->count);
    g_autofree guint32 *kept_index = MP_NEW_ARRAY(guint32, stacks->count);
    g_autoptr(GArray) kept = g_array_new(FALSE, FALSE, sizeof(Kept));
    Layout layout = { stacks, costs, base_costs, widths, kept_index, kept };
    MpFlame *flame = g_new0(MpFlame, 1);

    measure(&layout);
    choose(&layout, options);
    gather_pruned(&layout, flame);
    sum_subtrees(&layout);
    place_all(&layout, flame);
    return flame;
}

MpFlame *mp_flame_of_report(MpReport *report, const MpFlameOptions *options)
{
    g_autoptr(MpCallTree) tree = mp_report_call_tree(report, options->max_frames);
    g_autofree double *costs = MP_NEW_ARRAY(double, tree->stacks.count);

    for (MpNodeId id = 0; id < tree->stacks.count; id++)
        costs[id] = (double)mp_column_get(&tree->costs, id);

    MpFlame *flame = mp_flame_new(&tree->stacks, costs, NULL, options);
    flame->inferred = tree->inferred;
    return flame;
}

static gboolean is_function(guint32 item, gpointer data G_GNUC_UNUSED)
{
    return item != MP_NONE;
}

MpFlame *mp_flame_of_inverted_report(MpReport *report, const MpFlameOptions *options)
{
    MpQuery query = { .top = options->max_frames,
                      .threshold = options->smallest_share * fabs((double)report->metric->total),
                      .inverted = TRUE };
    g_autoptr(GArray) rows = mp_tree_view_new(report, &query);
    g_autofree double *costs = MP_NEW_ARRAY(double, rows->len + 1);
    MpFlameOptions of_functions = *options;
    MpStacks stacks = { 0 };
    guint32 merged = 0;

    /* Siblings differ, so row i becomes node i + 1. */
    costs[mp_stacks_root(&stacks, NULL, 0)] = (double)report->metric->total;
    for (guint i = 0; i < rows->len; i++) {
        const MpTreeRow *row = &g_array_index(rows, MpTreeRow, i);
        MpNodeId parent = row->parent != MP_NONE ? row->parent + 1 : 0;

        costs[mp_stacks_child(&stacks, parent, row->function)] = (double)row->cost;
        costs[parent] -= (double)row->cost;
        merged += row->function == MP_NONE ? row->left_out - 1 : 0;
    }
    of_functions.accept = is_function;

    MpFlame *flame = mp_flame_new(&stacks, costs, NULL, &of_functions);
    flame->pruned += merged;
    flame->inferred = report->tree_is_inferred;
    mp_stacks_clear(&stacks);
    return flame;
}

/* Adds @side's tree to @stacks, and its mean costs, by node, to @costs. TRUE if it is inferred. */
static gboolean merge_side(const MpSide *side, guint32 max_nodes, MpStacks *stacks, GArray *costs)
{
    g_autoptr(MpCallTree) tree = mp_call_tree_new(side->analysis, max_nodes);
    g_autofree MpNodeId *merged = MP_NEW_ARRAY(MpNodeId, tree->stacks.count);

    for (MpNodeId id = 1; id < tree->stacks.count; id++) {
        MpNode node = tree->stacks.nodes[id];
        guint32 row = side->row_of[node.item];

        merged[id] = row != MP_NONE ? mp_stacks_child(stacks, merged[node.parent], row)
                                    : merged[node.parent];
    }
    g_array_set_size(costs, stacks->count);
    for (MpNodeId id = 0; id < tree->stacks.count; id++) {
        g_array_index(costs, double, merged[id]) +=
            (double)mp_side_mean(side, (MpCost)mp_column_get(&tree->costs, id));
    }
    return tree->inferred;
}

MpFlame *mp_flame_of_comparison(const MpComparison *comparison, const MpFlameOptions *options,
                                GPtrArray *warnings)
{
    g_autoptr(GArray) costs = g_array_new(FALSE, TRUE, sizeof(double));
    g_autoptr(GArray) base_costs = g_array_new(FALSE, TRUE, sizeof(double));
    MpStacks stacks = { 0 };

    mp_stacks_root(&stacks, NULL, 0);

    gboolean inferred = merge_side(comparison->sides[MP_NEW], options->max_frames, &stacks, costs);
    if (mp_comparison_has_base(comparison))
        inferred |=
            merge_side(comparison->sides[MP_BASE], options->max_frames, &stacks, base_costs);
    g_array_set_size(costs, stacks.count);
    g_array_set_size(base_costs, stacks.count);

    MpFlame *flame = mp_flame_new(&stacks, (const double *)costs->data,
                                  (const double *)base_costs->data, options);
    flame->inferred = inferred;
    mp_warnings_extend(warnings, comparison->warnings);
    if (inferred)
        mp_warn(warnings, MP_WARNING_INFERRED_STACKS, MP_INFERRED_STACKS_MESSAGE);
    mp_stacks_clear(&stacks);
    return flame;
}

void mp_flame_free(MpFlame *flame)
{
    g_free(flame->frames);
    g_free(flame);
}
