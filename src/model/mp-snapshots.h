/* What was live on a Mercury program's heap at chosen moments, by where it was allocated. */
#pragma once
#include "base/mp-strings.h"

/* Strings are in the pool. */
typedef struct {
    const char *label; /* of the procedure */
    const char *type;
    const char *file;
    gint64 line;
    gint64 cells, words;
} MpSite;

typedef struct {
    const char *name;
    GArray *sites; /* MpSite */
    gint64 cells, words;
} MpSnapshot;

typedef struct {
    MpStrings *strings;
    GArray *items; /* MpSnapshot */
} MpSnapshots;

MpSnapshots *mp_snapshots_new(void);
void mp_snapshots_free(MpSnapshots *snapshots);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpSnapshots, mp_snapshots_free)

/* Returns: (transfer none): a new empty snapshot, valid until the next is added. */
MpSnapshot *mp_snapshots_add(MpSnapshots *snapshots, MpText name);
