/* An executable belongs to the gmon files named after it, or else stands for its gmon.out. */
#pragma once
#include "read/mp-reader.h"

/* MpReader.inspect and MpReader.group. They leave each gmon file with its executable, if known. */
gboolean mp_gmon_inspect(MpRunFile *file, MpText head, const MpReadOptions *options);
gboolean mp_gmon_group(GPtrArray *runs, GError **error);
