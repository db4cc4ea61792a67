#include "analyze/mp-propagate.h"

#include "base/mp-memory.h"

static void count_outside_calls(const MpPropagationInput *input, MpComponentCost *costs)
{
    const MpComponents *components = input->components;
    const MpArcs *arcs = input->arcs;

    for (guint32 i = 0; i < arcs->count; i++) {
        guint32 callee = components->of[arcs->items[i].callee];

        if (callee != components->of[arcs->items[i].caller])
            costs[callee].calls += arcs->items[i].calls;
    }
    for (guint32 i = 0; input->entries != NULL && i < components->first[components->count]; i++)
        costs[components->of[i]].calls += input->entries[i];
}

static double cost_of_callees(const MpPropagationInput *input, const MpComponentCost *costs,
                              MpFunctionId caller, guint32 own_component)
{
    const MpArcs *arcs = input->arcs;
    double children = 0;

    for (guint32 i = arcs->first[caller + 1]; i-- > arcs->first[caller];) {
        guint32 component = input->components->of[arcs->items[i].callee];

        if (component != own_component) {
            const MpComponentCost *callee = &costs[component];
            double share = mp_component_share(callee, arcs->items[i].calls);

            children += callee->self * share + callee->children * share;
        }
    }
    return children;
}

MpPropagation *mp_propagate(const MpPropagationInput *input)
{
    const MpComponents *components = input->components;
    MpPropagation *result = g_new(MpPropagation, 1);

    result->children = MP_NEW_ARRAY(double, components->first[components->count]);
    result->components = MP_NEW_ARRAY(MpComponentCost, components->count);
    count_outside_calls(input, result->components);

    for (guint32 component = 0; component < components->count; component++) {
        MpComponentCost *cost = &result->components[component];

        for (guint32 i = components->first[component]; i < components->first[component + 1]; i++) {
            MpFunctionId member = components->members[i];

            if (input->weights != NULL && input->weights[member] == 0)
                continue;
            result->children[member] =
                cost_of_callees(input, result->components, member, component);
            cost->self += input->self[member];
            cost->children += result->children[member];
        }
    }
    return result;
}

void mp_propagation_free(MpPropagation *propagation)
{
    g_free(propagation->children);
    g_free(propagation->components);
    g_free(propagation);
}
