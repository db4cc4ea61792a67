/* The answers that take long on a large profile. Each is kept until the settings change. */
#pragma once
#include "browse/mp-browsing.h"

/* Returns: (transfer none): every item, as guint32, in the chosen order. */
const GArray *mp_answer_list(MpBrowsing *browsing);

/* Which figures are estimates: for any function of a report, or any row of a comparison. */
const MpBounds *mp_answer_bounds(MpBrowsing *browsing);
const MpRowSelection *mp_answer_rows(MpBrowsing *browsing);

/* MpCause items, of a comparison. */
const GArray *mp_answer_causes(MpBrowsing *browsing);

/* Returns: (transfer none): the MpTreeRow items of mp_browsing_report. */
const GArray *mp_answer_tree(MpBrowsing *browsing, gboolean inverted);

/* Makes that tree larger. */
void mp_answer_grow_tree(MpBrowsing *browsing, gboolean inverted);

/* Returns: (transfer none): frames whose items are those of @browsing. */
const MpFlame *mp_answer_flame(MpBrowsing *browsing);

/* Works out a little more before it is asked for. Returns whether there was anything left. */
gboolean mp_answers_prepare(MpBrowsing *browsing);
