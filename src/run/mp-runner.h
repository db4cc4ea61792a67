/* Measures commands with one profiler, set up in one way, so that their runs can be compared. */
#pragma once
#include "read/mp-reader.h"
#include "run/mp-command.h"

typedef struct MpRunner MpRunner;

/* Fails unless @name is that of a profiler, and lists those there are. */
gboolean mp_profiler_check_name(const char *name, GError **error);

/*
 * Sets up the profiler called @with, or with NULL chooses one, for @commands, which are built. It
 * can measure others like them too. Fails, and says what to install, if it does not work here.
 * For exact counts it equalises @commands.
 * @read must outlive the runner. Its metric may choose what is recorded.
 */
MpRunner *mp_runner_new(const char *with, MpCommand *const *commands, gsize count,
                        const MpReadOptions *read, GError **error);
void mp_runner_free(MpRunner *runner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpRunner, mp_runner_free)

/* For people: "perf and DWARF stacks". */
const char *mp_runner_describe(const MpRunner *runner);

/* Runs @command and discards the result. The first call also sets the sampling rate. */
gboolean mp_runner_warm_up(MpRunner *runner, const MpCommand *command, GError **error);

/*
 * Returns: (transfer full): a sealed profile of one run of @command, with all its processes. Its
 * origin has the command, the machine and the time.
 */
MpProfile *mp_runner_measure(MpRunner *runner, const MpCommand *command, GError **error);

/*
 * Returns: (transfer full): the real paths of the executables, libraries and scripts that @run is
 * known to have used. It is the latest run, of @command.
 */
GPtrArray *mp_runner_list_code(const MpRunner *runner, const MpCommand *command,
                               const MpProfile *run);
