#include "run/mp-sequential.h"

enum {
    FIRST_LOOK = 6,
    ROUNDS_TO_SPEND_HALF = 20,
};

/* Looks that are close together see much the same runs, and would each cost error rate. */
static const double GROWTH_BETWEEN_LOOKS = 1.4;

/*
 * The Thue-Morse sequence: AB BA BA AB. After every second round, neither build has been first more
 * often, so a steady change of the machine's speed cancels.
 */
MpSideId mp_sequence_first(guint round)
{
    return __builtin_parity(round) ? MP_NEW : MP_BASE;
}

gboolean mp_sequence_is_due(const MpSequence *sequence, guint rounds)
{
    return rounds % 2 == 0 && rounds >= MAX(FIRST_LOOK, sequence->last_look * GROWTH_BETWEEN_LOOKS);
}

/* It never reaches 1, since the number of rounds that the time allows is not known beforehand. */
static double spent_by(guint rounds)
{
    return (double)rounds / (rounds + ROUNDS_TO_SPEND_HALF);
}

MpErrorRates mp_sequence_spend(MpSequence *sequence, guint rounds, gboolean is_last)
{
    double share = (is_last ? 1 : spent_by(rounds)) - spent_by(sequence->last_look);

    sequence->last_look = rounds;
    return (MpErrorRates){ MP_DEFAULT_ALPHA * share, MP_DEFAULT_BETA * share };
}

gboolean mp_gate_is_settled(const MpGate *gate)
{
    for (guint i = 0; gate->verdict == MP_VERDICT_INCONCLUSIVE && i < gate->judgements->len; i++) {
        const MpJudgement *judgement = &g_array_index(gate->judgements, MpJudgement, i);

        if (judgement->verdict == MP_VERDICT_INCONCLUSIVE &&
            judgement->reason != MP_REASON_WORKLOAD && judgement->reason != MP_REASON_ESTIMATE &&
            judgement->reason != MP_REASON_NO_BASE)
            return FALSE;
    }
    return TRUE;
}
