/*
 * The lines that `perf script` prints. The user picks the fields, so nearly all are optional:
 *
 *     COMM  [PID/]TID  [CPU]  MISC  DATE TIME  SECONDS.FRACTION:  PERIOD  EVENT:  TEXT  FRAME
 *     ADDRESS  SYMBOL+0xOFFSET  (OBJECT)
 */
#pragma once
#include "base/mp-text.h"

/* Fields that the line lacks are empty. */
typedef struct {
    MpText comm, pid, tid, cpu;
    MpText task; /* from the start of the first of those to the end of the last */
    MpText period;
    MpText event;
    MpText rest; /* a tracepoint's text, a frame, or both; with the blanks before it */
    gboolean has_time;
    gint64 time; /* nanoseconds */
} MpPerfHeader;

typedef struct {
    guint64 address;
    MpText symbol; /* empty if it is unknown */
    MpText object; /* likewise */
    gboolean has_brackets;
    gboolean is_inlined;
    gboolean is_padded; /* the address fills the columns that perf gives it */
} MpPerfFrame;

/* Any line can be split so: with no time and no event, it may be no more than a COMM. */
MpPerfHeader mp_perf_parse_header(MpText line);

gboolean mp_perf_parse_frame(MpText line, MpPerfFrame *out_frame);

/* Drops what follows a frame: registers, branches, instructions, a physical address, page sizes. */
MpText mp_perf_drop_later_fields(MpText rest);

/* The frame in a header's @rest, where there are no call chains; or empty text. */
MpText mp_perf_find_frame(MpText rest);

/* Whether @header is that of a mapping, a fork or another record that is not a sample. */
gboolean mp_perf_is_sideband(const MpPerfHeader *header);

/* Whether @head, the start of a file, is made of such lines. */
gboolean mp_perf_recognise(MpText head);
