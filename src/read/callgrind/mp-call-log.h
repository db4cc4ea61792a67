/*
 * Finished calls in the order of their ending, as Xdebug writes them: a call that made k calls
 * comes straight after their k subtrees. That order fixes the whole call tree, and so which
 * activations of a recursive function are the outermost.
 */
#pragma once
#include "model/mp-function.h"

typedef struct MpCallLog MpCallLog;

typedef struct {
    MpFunctionId function;
    guint32 n_callees;
    guint32 name_hash;
    guint32 callees_hash; /* the sum of the callees' name hashes, by which the tree is checked */
    gint64 costs[];       /* inclusive */
} MpLoggedCall;

MpCallLog *mp_call_log_new(guint n_costs);
void mp_call_log_free(MpCallLog *log);

/* Returns: (transfer none): room for the next call, to be filled in at once. */
MpLoggedCall *mp_call_log_append(MpCallLog *log);

/* Returns FALSE to stop. */
typedef gboolean (*MpCallFunc)(const MpLoggedCall *call, gpointer data);

/*
 * Uses up the log, and gives @visit each call that is within no other of the same function.
 * Returns FALSE, perhaps after some visits, if the calls form no tree or could not be kept.
 */
gboolean mp_call_log_visit_outermost(MpCallLog *log, guint32 n_functions, MpCallFunc visit,
                                     gpointer data);
