/*
 * Shares each callee's cost among its callers in proportion to their calls. A cycle is one node:
 * arcs within it carry nothing, and an arc into any member carries a share of the whole.
 */
#pragma once
#include "analyze/mp-components.h"

typedef struct {
    const MpArcs *arcs; /* merged */
    const MpComponents *components;
    const double *self;    /* by function */
    const gint64 *entries; /* by function, or NULL: calls from nowhere known, which take a share */

    /*
     * gprof's weights, or NULL for all 1. A function of weight 0 gets nothing from its callees,
     * adds nothing to its component, and passes nothing up.
     */
    const double *weights; /* by function */

    /*
     * NULL, or components->members with each component's in another order. What a cycle gets from
     * its callees is then added up arc by arc in that order, which gives gprof's last bit.
     */
    const MpFunctionId *summing_order;
} MpPropagationInput;

/* What a component costs. */
typedef struct {
    double self;
    double children;
    gint64 calls; /* from outside it */
} MpComponentCost;

typedef struct {
    double *children;            /* by function: what it gets from outside its component */
    MpComponentCost *components; /* by component */
} MpPropagation;

MpPropagation *mp_propagate(const MpPropagationInput *input);
void mp_propagation_free(MpPropagation *propagation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpPropagation, mp_propagation_free)

/* The part of @callee's cost that @calls from outside it carry. */
static inline double mp_component_share(const MpComponentCost *callee, gint64 calls)
{
    return calls > 0 ? (double)calls / (double)callee->calls : 0;
}
