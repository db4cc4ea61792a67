/*
 * When to look at the runs so far, and with what error rates: a group sequential test with an error
 * spending function (Lan and DeMets, 1983). Each look is tested at the rates that it spends, so by
 * Bonferroni's inequality all looks together stay within the gate's rates, however they correlate.
 */
#pragma once
#include "analyze/compare/mp-gate.h"

/* All zero at first. */
typedef struct {
    guint last_look; /* the number of rounds at that time */
} MpSequence;

/* Which build goes first in @round, counted from 0. */
MpSideId mp_sequence_first(guint round);

/* Whether the plan has a look after @rounds. */
gboolean mp_sequence_is_due(const MpSequence *sequence, guint rounds);

/* The rates for a look after @rounds. The last look takes all that is left. */
MpErrorRates mp_sequence_spend(MpSequence *sequence, guint rounds, gboolean is_last);

/* Whether @gate has a verdict, or lacks one for reasons that more runs cannot remove. */
gboolean mp_gate_is_settled(const MpGate *gate);
