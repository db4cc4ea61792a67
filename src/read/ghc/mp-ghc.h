/* GHC's .prof, as text (+RTS -p or -P) or as JSON (-pj): a tree of cost centres. */
#pragma once
#include "read/mp-sample.h"

/* One cost-centre stack. Costs are its own. */
typedef struct {
    guint32 parent; /* an earlier row, or MP_NONE */
    MpFrame frame;
    gint64 entries, ticks, bytes;
} MpGhcRow;

typedef struct {
    MpReading *reading;
    GArray *rows; /* MpGhcRow */
    gint64 tick_nanoseconds;
    gint64 unlisted_ticks, unlisted_bytes; /* of the totals: what rounding hides */
    MpPosition end;
} MpGhcTree;

/* Finds or adds a cost centre. @source is as in "App.hs:5:1-73", or says that there is none. */
MpFrame mp_ghc_cost_centre(MpReading *reading, MpText name, MpText module, MpText source);

gboolean mp_ghc_text_recognise(MpText head);

/* Each fills @tree. */
gboolean mp_ghc_parse_text(MpGhcTree *tree, GError **error);
gboolean mp_ghc_parse_json(MpGhcTree *tree, GError **error);
