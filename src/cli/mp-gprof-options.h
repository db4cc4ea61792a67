/* gprof's command line. */
#pragma once
#include "analyze/gprof/mp-gprof-selection.h"
#include "cli/mp-options.h"
#include "model/mp-gmon.h"

typedef struct {
    gboolean wanted;
    gboolean mentioned; /* by a flag, so it is not there by default */
} MpGprofChoice;

typedef struct {
    MpGprofChoice flat, graph, source;
    gboolean sum, file_info;
    gboolean brief, lists_unused, no_demangle;
    gint64 width;
    MpGprofSymbolRules rules;
    MpGmonLayout layout;
    const char *symbol_table; /* nm's output, or NULL */
    GArray *symspecs;         /* MpGprofSymspec */
    GPtrArray *folders;       /* of sources */

    const char *executable;
    char *const *profiles;
    gsize n_profiles;

    /* Private. */
    GPtrArray *words;
} MpGprofOptions;

/* Fills @options, which must be all zero, and be cleared whatever the result. */
MpParseResult mp_gprof_options_parse(MpGprofOptions *options, int argc, char **argv,
                                     GError **error);

void mp_gprof_options_clear(MpGprofOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MpGprofOptions, mp_gprof_options_clear)
