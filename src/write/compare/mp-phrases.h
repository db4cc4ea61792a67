/* The parts that sentences about a comparison are built from. Nothing is escaped yet. */
#pragma once
#include "analyze/compare/mp-comparison.h"

gboolean mp_mean_wants_decimals(MpCost mean);

/* "+9.0%"; empty if @before is 0. */
MpText mp_format_growth(MpNumberText *room, MpCost before, MpCost after);

/* Returns: (transfer full): @name, cut if it is too long for a sentence or a comment. */
char *mp_shorten_name(const char *name);

/* Each appends @before, and then what its comment shows. */
void mp_append_cost(GString *out, const char *before, MpCost cost, MpUnit unit);     /* 1.20 s */
void mp_append_change(GString *out, const char *before, MpCost change, MpUnit unit); /* +200 ms */
void mp_append_percent(GString *out, const char *before, double fraction);           /* 20.0% */
void mp_append_row_name(GString *out, const char *before, const MpComparison *comparison,
                        guint32 row);

/* "+20.0%", or "+200 ms" if @base is 0. */
void mp_append_growth(GString *out, const char *before, double change, MpCost base, MpUnit unit);

/* "from 1.00 s to 1.20 s (+20.0%)" */
void mp_append_move(GString *out, const char *before, const MpCost values[MP_N_SIDES], MpUnit unit);

/* "; the true change is between -1.0% and +3.0%" */
void mp_append_change_bounds(GString *out, MpInterval bounds, MpCost base, MpUnit unit);

/* Takes @out. Returns: (transfer full): its text with a full stop. */
char *mp_end_sentence(GString *out);
