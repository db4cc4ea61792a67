/* The table of readers, and the reading of one file by the right one. */
#pragma once
#include "read/mp-reader.h"

/* The format that is a folder of files, and so has no row in the table. */
#define MP_MERCURY_FORMAT "mercury"

extern const MpReader mp_prof_reader;
extern const MpReader mp_gmon_reader;
extern const MpReader mp_perf_data_reader;
extern const MpReader mp_foreign_reader; /* names what is not read, and always fails */
extern const MpReader mp_pprof_reader;
extern const MpReader mp_callgrind_reader;
extern const MpReader mp_firefox_reader;
extern const MpReader mp_perf_reader;
extern const MpReader mp_folded_reader;
extern const MpReader mp_log_reader; /* takes any text, and looks in it for all of these: */
extern const MpReader mp_lean_reader;
extern const MpReader mp_polyml_reader;
extern const MpReader mp_jittor_reader;
extern const MpReader mp_cbqn_reader;

/* Fails, listing the names there are, unless @name is a format that is read. */
gboolean mp_readers_check_name(const char *name, GError **error);

/*
 * Reads @input, as options->format or else as its content suggests. @path and @executable are as
 * in MpReading. Returns: (transfer full): a sealed profile.
 */
MpProfile *mp_read_input(MpInput *input, const char *path, const char *executable,
                         const MpReadOptions *options, GError **error);
