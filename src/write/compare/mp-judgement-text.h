/* One judgement in words. Nothing is escaped yet, and all results are (transfer full). */
#pragma once
#include "analyze/compare/mp-test.h"

/* "the total", "parse", or "rule parser (max-self)". */
char *mp_judgement_title(const MpComparison *comparison, const MpJudgement *judgement);

/* A sentence with the figures, the limit, and why there is no verdict if there is none. */
char *mp_judgement_describe(const MpComparison *comparison, const MpJudgement *judgement);

/* A sentence on what would give it a verdict; or NULL. */
char *mp_judgement_advise(const MpComparison *comparison, const MpJudgement *judgement);
