/* One or two commands, built and ready to be measured in rounds. */
#pragma once
#include "analyze/compare/mp-side.h"
#include "cli/mp-run-options.h"
#include "run/mp-isolation.h"
#include "run/mp-runner.h"
#include "run/mp-store.h"

typedef struct {
    const MpRunOptions *options;
    MpReadOptions read;
    MpCommand *commands[MP_N_SIDES]; /* the base's may be NULL */
    char *titles[MP_N_SIDES];
    MpRunner *runner;
    MpStore *store; /* or NULL */
    gint64 start;   /* of the first run, on the monotonic clock */

    /* Private. */
    MpRepository *repository;
    MpCommit *commits[MP_N_SIDES];
    MpTree *tree;
    MpTimeSpan builds[MP_N_SIDES];
    gint64 end_of_warm_up;
} MpSession;

/* Builds, chooses the profiler and warms up. @texts are the commands; the base's may be NULL. */
MpSession *mp_session_new(const MpRunOptions *options, const char *const texts[MP_N_SIDES],
                          const MpReadOptions *read, GError **error);

/* After Ctrl-C, this does not return. */
void mp_session_free(MpSession *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpSession, mp_session_free)

/* Returns: (transfer full): one run of a command, which has been saved if that was asked for. */
MpProfile *mp_session_measure(MpSession *session, MpSideId id, GError **error);

/* Whether a round as long as the @rounds so far would end after --max-time. */
gboolean mp_session_is_out_of_time(const MpSession *session, guint rounds);

/* For mprofc --run. Returns: (transfer full): the sealed sum of the runs of the only operand. */
MpProfile *mp_run_for_report(const MpRunOptions *options, char *const *operands, gsize count,
                             const MpReadOptions *read, GError **error);
