/* Names for Mercury procedures. Each function appends to @out. */
#pragma once
#include "symbols/mp-mercury-label.h"

/* "queue.put/3" */
void mp_procedure_short_name(const MpProcedure *procedure, GString *out);

/* What the compiler did to make it, such as " (specialized [#5]) label 7"; often nothing. */
void mp_procedure_suffixes(const MpProcedure *procedure, GString *out);

/* mprof's name, "<predicate `queue.put/3' mode 0>"; or @label itself if it fits no rule. */
void mp_mercury_long_name(MpText label, GString *out);
