/* The answers that take long on a large profile. Each is worked out once for each set of settings.
 */
#pragma once
#include "browse/mp-session.h"

/* Returns: (transfer none): every item, as guint32, in the session's order. */
const GArray *mp_answer_list(MpSession *session);

/* Which figures are estimates: for any function of a report, or any row of a comparison. */
const MpBounds *mp_answer_bounds(MpSession *session);
const MpRowSelection *mp_answer_rows(MpSession *session);

/* Returns: (transfer none): the MpTreeRow items of mp_session_report. */
const GArray *mp_answer_tree(MpSession *session, gboolean inverted);

/* Makes that tree larger. */
void mp_answer_grow_tree(MpSession *session, gboolean inverted);

/* Returns: (transfer none): frames whose items are the session's. */
const MpFlame *mp_answer_flame(MpSession *session);

/* Works out a little more before it is asked for. Returns whether there was anything left. */
gboolean mp_answers_prepare(MpSession *session);
