/* The gmon reader's MpReader.inspect, which takes executables, and MpReader.group. */
#pragma once
#include "read/mp-reader.h"

gboolean mp_gmon_inspect(MpRunFile *file, MpText head, const MpReadOptions *options);
gboolean mp_gmon_group(GPtrArray *runs, GError **error);
