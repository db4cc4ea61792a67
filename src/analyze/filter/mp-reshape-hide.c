/*
 * Hiding on a graph. Each hidden function has owners: the nearest visible functions above it, each
 * with a part in proportion to what its arcs carry. Its self cost and its arcs to visible callees
 * go to them. Hidden functions that call each other in a cycle share their owners. One in a cycle
 * with visible members is owned by those, so that the cycle as a whole keeps its cost.
 */
#include "analyze/filter/mp-reshape.h"

#include <math.h>

/* Past this many steps, only a function's largest owner is followed. */
enum {
    MAX_STEPS = 32 << 20
};

typedef struct {
    MpFunctionId function; /* MP_NONE for cost that no caller carries */
    double part;
} Owner;

typedef struct {
    MpReshape *reshape;
    const MpAnalysis *analysis;
    const guint8 *hidden;
    const MpCallers *callers;
    const MpComponents *clusters; /* the components of the arcs between hidden functions */
    guint8 *has_visible;          /* by component of the whole graph */
    GArray *owners;               /* Owner: each cluster's together, the largest first */
    guint32 *first_owner;         /* by cluster */
    guint32 *n_owners;
    guint32 *places; /* by function, and one more for MP_NONE: one more than its index in @owners */
    gsize steps;
} Hiding;

static const Owner *owners_of(Hiding *hiding, MpFunctionId function, guint32 *out_count)
{
    guint32 cluster = hiding->clusters->of[function];

    *out_count = hiding->steps < MAX_STEPS ? hiding->n_owners[cluster] : 1;
    hiding->steps += *out_count;
    return &g_array_index(hiding->owners, Owner, hiding->first_owner[cluster]);
}

static guint32 *place_of(const Hiding *hiding, MpFunctionId function)
{
    return &hiding->places[function != MP_NONE ? function : hiding->analysis->n_functions];
}

static void add_owner(Hiding *hiding, Owner owner)
{
    guint32 *place = place_of(hiding, owner.function);

    if (*place != 0) {
        g_array_index(hiding->owners, Owner, *place - 1).part += owner.part;
    } else if (owner.part > 0) {
        g_array_append_val(hiding->owners, owner);
        *place = hiding->owners->len;
    }
}

static void add_caller(Hiding *hiding, MpFunctionId caller, double weight)
{
    guint32 count = 0;

    if (!hiding->hidden[caller]) {
        add_owner(hiding, (Owner){ caller, weight });
        return;
    }
    owners_of(hiding, caller, &count);
    for (guint32 i = 0; i < count; i++) {
        Owner above = g_array_index(hiding->owners, Owner,
                                    hiding->first_owner[hiding->clusters->of[caller]] + i);

        add_owner(hiding, (Owner){ above.function, weight * (count > 1 ? above.part : 1) });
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
        double weight = by_cost ? fabs((double)mp_analysis_arc_cost(analysis, index))
                                : (double)arc.calls + 1e-9;

        if (hiding->clusters->of[arc.caller] != hiding->clusters->of[function] &&
            inner == hiding->has_visible[component_of[function]]) {
            add_caller(hiding, arc.caller, weight);
            *carried += weight;
        }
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
    for (guint32 i = 0; i < count; i++)
        owners[i].part /= sum;
}

static void find_owners(Hiding *hiding, guint32 cluster)
{
    const MpAnalysis *analysis = hiding->analysis;
    const MpFunctionId *members = hiding->clusters->members + hiding->clusters->first[cluster];
    double whole = fabs((double)mp_analysis_component_cost(analysis, members[0]));
    gboolean by_cost = whole > 0 && !hiding->has_visible[analysis->components->of[members[0]]];
    double carried = 0;

    hiding->first_owner[cluster] = hiding->owners->len;
    for (guint32 m = 0; m < mp_component_size(hiding->clusters, cluster); m++)
        add_callers(hiding, members[m], by_cost, &carried);
    if (hiding->owners->len == hiding->first_owner[cluster])
        add_owner(hiding, (Owner){ MP_NONE, 1 });
    else if (by_cost && whole - carried > MAX(whole * 1e-9, 1))
        add_owner(hiding, (Owner){ MP_NONE, whole - carried });
    normalise_owners(hiding, cluster);
}

static void give_self(Hiding *hiding, MpFunctionId function)
{
    gint64 self = hiding->analysis->self[function];
    guint32 count;
    const Owner *owners = owners_of(hiding, function, &count);
    gint64 given = 0;
    double part = 0;

    for (guint32 i = 0; i < count; i++) {
        gint64 due = i + 1 < count ? mp_part_of(self, part += owners[i].part) : self;

        mp_reshape_add_cost(hiding->reshape, MP_COLUMN_SELF, owners[i].function, due - given);
        given = due;
    }
}

static void give_arc(Hiding *hiding, guint32 index)
{
    const MpAnalysis *analysis = hiding->analysis;
    MpArc arc = analysis->arcs->items[index];
    MpCost cost = mp_analysis_arc_cost(analysis, index);
    guint32 component = analysis->components->of[arc.callee];
    guint32 count = 1;

    if (hiding->hidden[arc.callee]) {
        if (!hiding->has_visible[component] || component == analysis->components->of[arc.caller])
            return;
        arc.callee = owners_of(hiding, arc.callee, &count)->function;
    }

    const Owner itself = { arc.caller, 1 };
    count = 1;
    const Owner *owners =
        hiding->hidden[arc.caller] ? owners_of(hiding, arc.caller, &count) : &itself;
    gint64 given = 0;
    double sum = 0;
    for (guint32 i = 0; i < count; i++) {
        gint64 due = i + 1 < count ? mp_part_of(arc.calls, sum += owners[i].part) : arc.calls;

        if (owners[i].function != MP_NONE && arc.callee != MP_NONE)
            mp_reshape_add_arc(hiding->reshape,
                               (MpArc){ owners[i].function, arc.callee, due - given },
                               cost * (count > 1 ? owners[i].part : 1));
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
    g_autofree guint8 *has_visible = MP_NEW_ARRAY(guint8, count);
    g_autofree guint32 *first_owner = MP_NEW_ARRAY(guint32, count);
    g_autofree guint32 *n_owners = MP_NEW_ARRAY(guint32, count);
    g_autofree guint32 *places = MP_NEW_ARRAY(guint32, (gsize)count + 1);
    Hiding hiding = { reshape, analysis,    hidden,   callers, clusters, has_visible,
                      owners,  first_owner, n_owners, places,  0 };

    for (MpFunctionId id = 0; id < count; id++)
        has_visible[analysis->components->of[id]] |= !hidden[id];
    for (guint32 cluster = clusters->count; cluster-- > 0;) {
        if (hidden[clusters->members[clusters->first[cluster]]])
            find_owners(&hiding, cluster);
    }
    for (MpFunctionId id = 0; id < count; id++) {
        if (hidden[id])
            give_self(&hiding, id);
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
        if (!hidden[id] || analysis->components == NULL)
            mp_reshape_add_cost(reshape, MP_COLUMN_SELF, hidden[id] ? MP_NONE : id,
                                analysis->self[id]);
    }
    if (analysis->components != NULL)
        hide_in_graph(reshape, analysis, hidden);
}
