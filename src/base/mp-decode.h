/* Undoes what happens to a file between its profiler and mprofc. */
#pragma once
#include "base/mp-source.h"

/* How much of the start of an input is looked at to tell what it is. */
#define MP_HEAD_BYTES (64 << 10)

/*
 * Takes @source and returns one that gives its content: decompressed from gzip or zstd, recoded
 * from UTF-16, without a byte-order mark, with LF where all lines end in CR alone, and without a
 * prefix that every line has (see mp-line-prefix.h).
 */
MpSource *mp_decode(MpSource *source);
