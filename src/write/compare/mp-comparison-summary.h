/* The sentences in which every format tells of a comparison. None is escaped yet. */
#pragma once
#include "write/compare/mp-comparison-writers.h"
#include "write/mp-document.h"

typedef struct {
    MpTone tone;
    char *text;
} MpSentence;

/*
 * Returns: (transfer full): MpSentence items, which the array owns: the verdict if there is one,
 * the total, what went over its limit, the cause, and the rules that held.
 */
GArray *mp_comparison_findings(const MpComparisonReport *report);

/* Returns: (transfer full): likewise, what was compared and how its noise was found. */
GArray *mp_comparison_basis(const MpComparison *comparison);

/* Returns: (transfer full): "the total", "parse", or "rule parser (max-self)". */
char *mp_judgement_title(const MpJudgement *judgement);

/* Returns: (transfer full): a sentence with the figures, the limit and what would settle it. */
char *mp_judgement_describe(const MpComparison *comparison, const MpJudgement *judgement);

MpTone mp_verdict_tone(MpVerdict verdict);

gboolean mp_mean_wants_decimals(MpCost mean);

/* "+9.0%"; empty if @before is 0. */
MpText mp_format_growth(MpNumberText *room, MpCost before, MpCost after);

/* Returns: (transfer full): @name, cut if it would swamp a sentence or a comment. */
char *mp_shorten_name(const char *name);
