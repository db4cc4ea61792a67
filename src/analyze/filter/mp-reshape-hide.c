/*
 * Hiding on a graph. Each hidden function has owners: the nearest visible functions above it, each
 * with a part in proportion to what its arcs carry. Its self cost and its arcs to visible callees
 * go to them. Hidden functions that call each other in a cycle share their owners. In a cycle whose
 * calls were only counted, its visible members own the hidden ones, so that it keeps its cost.
 *
 * Every owner would call every callee, which can be quadratic. Past an allowance, each arc goes to
 * a sample of the owners, drawn by their parts, and larger for an arc that carries more.
 */
#include "analyze/filter/mp-reshape.h"

#include <math.h>

enum {
    SPARE_OWNERS = 1 << 16, /* and two for each arc */
    MIN_SAMPLE = 2,
};

typedef struct {
    MpFunctionId function; /* MP_NONE for cost that no caller carries */
    double part;
    double until; /* the sum of the parts up to here */
} Owner;

typedef struct {
    MpReshape *reshape;
    const MpAnalysis *analysis;
    const guint8 *hidden;
    const MpCallers *callers;
    const MpComponents *clusters; /* the components of the arcs between hidden functions */
    guint8 *owned_within;         /* by component of the whole graph */
    GArray *owners;               /* Owner: each cluster's together, the largest first */
    guint32 *first_owner;         /* by cluster */
    guint32 *n_owners;
    guint32 *places; /* by function, and one more for MP_NONE: one more than its index in @owners */
    gsize spare;
    double all_cost; /* of the arcs from hidden functions */
    GArray *sample;
} Hiding;

static const Owner *owners_of(const Hiding *hiding, MpFunctionId function)
{
    return &g_array_index(hiding->owners, Owner,
                          hiding->first_owner[hiding->clusters->of[function]]);
}

/* Returns: (transfer none): the Owner items that share the arc at @index, until the next call. */
static const GArray *owners_of_arc(Hiding *hiding, guint32 index)
{
    const MpArcs *arcs = hiding->analysis->arcs;
    MpFunctionId caller = arcs->items[index].caller;
    GArray *sample = g_array_set_size(hiding->sample, 0);
    if (!hiding->hidden[caller])
        return g_array_append_val(sample, ((Owner){ caller, 1, 1 }));

    const Owner *owners = owners_of(hiding, caller);
    guint32 count = hiding->n_owners[hiding->clusters->of[caller]];
    double share = fabs((double)mp_reshape_arc_cost(hiding->analysis, index)) / hiding->all_cost;
    guint32 size = MIN_SAMPLE + (guint32)(share * arcs->count);
    if (count <= size + hiding->spare) {
        hiding->spare -= count > size ? count - size : 0;
        return g_array_append_vals(sample, owners, count);
    }

    /* Steps of the golden ratio spread the samples of successive arcs evenly over the owners. */
    double offset = (guint32)(index * 0x9e3779b9U) / 0x1p32;
    for (guint32 i = 0, low = 0; i < size; i++) {
        double point = (i + offset) / size;

        for (guint32 high = count - 1; low < high;) {
            guint32 middle = low + (high - low) / 2;

            if (owners[middle].until < point)
                low = middle + 1;
            else
                high = middle;
        }
        g_array_append_val(sample, ((Owner){ owners[low].function, 1.0 / size, (i + 1.0) / size }));
    }
    return sample;
}

static guint32 *place_of(const Hiding *hiding, MpFunctionId function)
{
    return &hiding->places[function != MP_NONE ? function : hiding->analysis->n_functions];
}

static void add_owner(Hiding *hiding, MpFunctionId function, double part)
{
    Owner owner = { .function = function, .part = part };
    guint32 *place = place_of(hiding, owner.function);

    if (*place != 0) {
        g_array_index(hiding->owners, Owner, *place - 1).part += owner.part;
    } else if (owner.part > 0) {
        g_array_append_val(hiding->owners, owner);
        *place = hiding->owners->len;
    }
}

static void add_callers(Hiding *hiding, MpFunctionId function, gboolean by_cost, double *carried)
{
    const MpAnalysis *analysis = hiding->analysis;
    const guint32 *component_of = analysis->components->of;

    for (guint32 i = hiding->callers->first[function]; i < hiding->callers->first[function + 1];
         i++) {
        guint32 index = hiding->callers->indexes[i];
        MpArc arc = analysis->arcs->items[index];
        gboolean inner = component_of[arc.caller] == component_of[function];
        double weight =
            by_cost ? fabs((double)mp_reshape_arc_cost(analysis, index)) : (double)arc.calls + 1e-9;

        if (hiding->clusters->of[arc.caller] == hiding->clusters->of[function] ||
            (!inner && hiding->owned_within[component_of[function]]))
            continue;

        const GArray *owners = owners_of_arc(hiding, index);
        for (guint o = 0; o < owners->len; o++) {
            Owner above = g_array_index(owners, Owner, o);

            add_owner(hiding, above.function, weight * above.part);
        }
        *carried += weight;
    }
}

static void normalise_owners(Hiding *hiding, guint32 cluster)
{
    Owner *owners = &g_array_index(hiding->owners, Owner, hiding->first_owner[cluster]);
    guint32 count = hiding->n_owners[cluster] = hiding->owners->len - hiding->first_owner[cluster];
    double sum = 0;

    for (guint32 i = 0; i < count; i++) {
        Owner owner = owners[i];

        *place_of(hiding, owner.function) = 0;
        sum += owner.part;
        if (owner.part > owners[0].part) {
            owners[i] = owners[0];
            owners[0] = owner;
        }
    }
    for (guint32 i = 0; i < count; i++) {
        owners[i].part /= sum;
        owners[i].until = i + 1 < count ? (i > 0 ? owners[i - 1].until : 0) + owners[i].part : 1;
    }
}

static void find_owners(Hiding *hiding, guint32 cluster)
{
    const MpAnalysis *analysis = hiding->analysis;
    const MpFunctionId *members = hiding->clusters->members + hiding->clusters->first[cluster];
    double whole = fabs((double)mp_analysis_component_cost(analysis, members[0]));
    gboolean by_cost = whole > 0 && !hiding->owned_within[analysis->components->of[members[0]]];
    guint32 size = mp_component_size(hiding->clusters, cluster);
    gboolean is_whole =
        size == mp_component_size(analysis->components, analysis->components->of[members[0]]);
    double carried = 0;

    hiding->first_owner[cluster] = hiding->owners->len;
    for (guint32 m = 0; m < size; m++)
        add_callers(hiding, members[m], by_cost, &carried);
    if (hiding->owners->len == hiding->first_owner[cluster])
        add_owner(hiding, MP_NONE, 1);
    else if (by_cost && is_whole && whole - carried > MAX(whole * 1e-9, 1))
        add_owner(hiding, MP_NONE, whole - carried);
    normalise_owners(hiding, cluster);
}

static void give_self(Hiding *hiding, guint32 cluster)
{
    const MpComponents *clusters = hiding->clusters;
    const Owner *owners = owners_of(hiding, clusters->members[clusters->first[cluster]]);
    gint64 self = 0, given = 0;

    for (guint32 m = clusters->first[cluster]; m < clusters->first[cluster + 1]; m++)
        self += hiding->analysis->self[clusters->members[m]];
    for (guint32 i = 0; i < hiding->n_owners[cluster]; i++) {
        gint64 due = mp_part_of(self, owners[i].until);

        mp_reshape_add_cost(hiding->reshape, MP_COLUMN_SELF, owners[i].function, due - given);
        given = due;
    }
}

static void give_arc(Hiding *hiding, guint32 index)
{
    const MpAnalysis *analysis = hiding->analysis;
    MpArc arc = analysis->arcs->items[index];
    guint32 component = analysis->components->of[arc.callee];
    gint64 given = 0;

    if (hiding->hidden[arc.callee]) {
        if (!hiding->owned_within[component] || component == analysis->components->of[arc.caller])
            return;
        arc.callee = owners_of(hiding, arc.callee)->function;
    }

    const GArray *owners = owners_of_arc(hiding, index);
    for (guint i = 0; i < owners->len; i++) {
        Owner owner = g_array_index(owners, Owner, i);
        gint64 due = mp_part_of(arc.calls, owner.until);

        if (owner.function != MP_NONE && arc.callee != MP_NONE)
            mp_reshape_add_arc(hiding->reshape, (MpArc){ owner.function, arc.callee, due - given },
                               mp_reshape_arc_cost(analysis, index) * owner.part);
        given = due;
    }
}

static MpComponents *find_clusters(const MpAnalysis *analysis, const guint8 *hidden)
{
    g_auto(MpArcs) between = { 0 };

    for (guint32 i = 0; i < analysis->arcs->count; i++) {
        if (hidden[analysis->arcs->items[i].caller] && hidden[analysis->arcs->items[i].callee])
            mp_arcs_append(&between, analysis->arcs->items[i]);
    }
    mp_arcs_merge(&between, analysis->n_functions, NULL, 0);
    return mp_components_find(&between, analysis->n_functions);
}

static void hide_in_graph(MpReshape *reshape, const MpAnalysis *analysis, const guint8 *hidden)
{
    guint32 count = analysis->n_functions;
    g_autoptr(MpCallers) callers = mp_callers_new(analysis->arcs, count);
    g_autoptr(MpComponents) clusters = find_clusters(analysis, hidden);
    g_autoptr(GArray) owners = g_array_new(FALSE, FALSE, sizeof(Owner));
    g_autofree guint8 *owned_within = MP_NEW_ARRAY(guint8, count);
    g_autofree guint32 *first_owner = MP_NEW_ARRAY(guint32, count);
    g_autofree guint32 *n_owners = MP_NEW_ARRAY(guint32, count);
    g_autofree guint32 *places = MP_NEW_ARRAY(guint32, (gsize)count + 1);
    g_autoptr(GArray) sample = g_array_new(FALSE, FALSE, sizeof(Owner));
    Hiding hiding = { reshape,
                      analysis,
                      hidden,
                      callers,
                      clusters,
                      owned_within,
                      owners,
                      first_owner,
                      n_owners,
                      places,
                      SPARE_OWNERS + 2 * (gsize)analysis->arcs->count,
                      1,
                      sample };

    for (MpFunctionId id = 0; id < count; id++) {
        guint32 cycle = analysis->cycle_of[id];

        owned_within[analysis->components->of[id]] |=
            !hidden[id] && cycle != 0 && !analysis->cycles[cycle - 1].has_inner_costs;
        for (guint32 i = analysis->arcs->first[id]; hidden[id] && i < analysis->arcs->first[id + 1];
             i++)
            hiding.all_cost += fabs((double)mp_reshape_arc_cost(analysis, i));
    }
    for (guint32 cluster = clusters->count; cluster-- > 0;) {
        if (hidden[clusters->members[clusters->first[cluster]]]) {
            find_owners(&hiding, cluster);
            give_self(&hiding, cluster);
        }
    }
    for (guint32 i = 0; i < analysis->arcs->count; i++)
        give_arc(&hiding, i);
}

void mp_reshape_graph_hide(MpReshape *reshape)
{
    const MpAnalysis *analysis = reshape->analysis;
    const guint8 *hidden = reshape->hide;

    reshape->metric->unattributed = analysis->metric->unattributed;
    for (MpFunctionId id = 0; id < analysis->n_functions; id++) {
        if (!hidden[id])
            mp_reshape_add_cost(reshape, MP_COLUMN_INCLUSIVE, id,
                                mp_metric_get(analysis->metric, MP_COLUMN_INCLUSIVE, id));
        if (!hidden[id] || analysis->components == NULL)
            mp_reshape_add_cost(reshape, MP_COLUMN_SELF, hidden[id] ? MP_NONE : id,
                                analysis->self[id]);
    }
    if (analysis->components != NULL)
        hide_in_graph(reshape, analysis, hidden);
}
