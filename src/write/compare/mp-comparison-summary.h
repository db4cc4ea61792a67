/* The sentences in which every format describes a comparison. None is escaped yet. */
#pragma once
#include "write/compare/mp-comparison-writers.h"
#include "write/mp-document.h"

typedef struct {
    MpTone tone;
    char *text;
} MpSentence;

/*
 * Returns: (transfer full): MpSentence items, which the array owns: the verdict if there is one,
 * the causes, the total, what did not pass, advice, and the rules that held.
 */
GArray *mp_comparison_findings(const MpComparisonReport *report);

/* Returns: (transfer full): likewise, what was compared and how its noise was found. */
GArray *mp_comparison_basis(const MpComparison *comparison);

/* Returns: (transfer full): likewise, the causes alone. */
GArray *mp_comparison_causes(const MpComparisonReport *report);

MpTone mp_verdict_tone(MpVerdict verdict);
