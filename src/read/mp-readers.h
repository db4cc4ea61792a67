/* The table of readers, and the reading of one file by the right one. */
#pragma once
#include "read/mp-reader.h"

extern const MpReader mp_mercury_reader;
extern const MpReader mp_prof_reader;
extern const MpReader mp_gmon_reader;
extern const MpReader mp_perf_data_reader;
extern const MpReader mp_jfr_reader;
extern const MpReader mp_pstats_reader;
extern const MpReader mp_massif_reader;
extern const MpReader mp_foreign_reader; /* names what is not read, and always fails */
extern const MpReader mp_pprof_reader;
extern const MpReader mp_callgrind_reader;
extern const MpReader mp_firefox_reader;
extern const MpReader mp_cpuprofile_reader;
extern const MpReader mp_heapprofile_reader;
extern const MpReader mp_trace_event_reader;
extern const MpReader mp_speedscope_reader;
extern const MpReader mp_dhat_reader;
extern const MpReader mp_ghc_reader;
extern const MpReader mp_perf_reader;
extern const MpReader mp_folded_reader;
extern const MpReader mp_log_reader; /* takes any text, and looks in it for all of these: */
extern const MpReader mp_lean_reader;
extern const MpReader mp_polyml_reader;
extern const MpReader mp_jittor_reader;
extern const MpReader mp_cbqn_reader;

/* Fails, listing the names there are, unless @name is a format that is read. */
gboolean mp_readers_check_name(const char *name, GError **error);

/* Returns: (transfer full): @path, with its reader if that can be known before reading. */
MpRunFile *mp_readers_inspect(const char *path, const MpReadOptions *options);

/* Calls each reader's MpReader.group. */
gboolean mp_readers_group(GPtrArray *runs, GError **error);

/* What to read in the working folder if nothing is named. */
const char *mp_readers_default_path(const MpReadOptions *options, GError **error);

/*
 * Reads @file, as options->format or else as its content suggests.
 * Returns: (transfer full): a sealed profile.
 */
MpProfile *mp_read_file(const MpRunFile *file, const MpReadOptions *options, GError **error);

/* As mp_read_file, for an open @input. @path is as in MpReading; @executable may be NULL. */
MpProfile *mp_read_input(MpInput *input, const char *path, const char *executable,
                         const MpReadOptions *options, GError **error);
