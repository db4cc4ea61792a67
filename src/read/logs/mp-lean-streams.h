/* Lean's standard output and standard error, saved in two files. */
#pragma once
#include "read/mp-reader.h"

/*
 * An MpReader.group. Makes each file that has only Lean's items a companion of the file that has
 * their cumulative block, so that the two are read as one run.
 */
gboolean mp_lean_join_streams(GPtrArray *runs, GError **error);
