/* gprof's symspecs, and the symbols and arcs that they select. */
#pragma once
#include "symbols/mp-gprof-symbols.h"

/* What symbols are selected for. */
typedef enum {
    MP_GPROF_FLAT,
    MP_GPROF_GRAPH,
    MP_GPROF_TIME,
    MP_GPROF_SOURCE,
    MP_GPROF_ARCS, /* the symspec is FROM/TO */
} MpGprofUse;

typedef struct {
    const char *text;
    MpGprofUse use;
    gboolean excludes;
} MpGprofSymspec;

typedef struct MpGprofSelection MpGprofSelection;

/* @symspecs are MpGprofSymspec. One that matches nothing has no effect, and adds to @warnings. */
MpGprofSelection *mp_gprof_selection_new(const MpGprofSymbols *symbols, const GArray *symspecs,
                                         GPtrArray *warnings);
void mp_gprof_selection_free(MpGprofSelection *selection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpGprofSelection, mp_gprof_selection_free)

/* Whether @symbol is asked for; or none is, and it is not excluded. */
gboolean mp_gprof_selects(const MpGprofSelection *selection, MpGprofUse use, guint32 symbol);

/* Whether @symbol is excluded, and not also asked for. */
gboolean mp_gprof_rejects(const MpGprofSelection *selection, MpGprofUse use, guint32 symbol);

gboolean mp_gprof_selects_arc(const MpGprofSelection *selection, guint32 caller, guint32 callee);
