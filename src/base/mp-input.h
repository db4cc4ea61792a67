/*
 * A file as a reader sees it: decoded (see mp-decode.h), and handed out by line, by block of lines
 * or whole. Whatever is handed out is followed by MP_SOURCE_PADDING bytes that may be read.
 */
#pragma once
#include "base/mp-source.h"

#define MP_MAX_HEAD_BYTES ((gsize)1 << 20)
#define MP_MAX_LINE_BYTES ((gsize)64 << 20)
#define MP_MAX_WHOLE_BYTES ((gsize)2 << 30)

/* Readers may look at the fields; only mp-input.c and block readers' line counts change them. */
typedef struct {
    char *path; /* as shown in messages */
    MpSource *source;
    gsize line;              /* of the line last handed out, from 1 */
    gboolean lacked_newline; /* that line or block ended the input without one */
    GError *error;
} MpInput;

/* Opens @path; "-" is standard input. @progress may be NULL. */
MpInput *mp_input_open(const char *path, const MpProgress *progress, GError **error);

/* Returns: (nullable): as mp_input_open, for a path that an input gives; NULL if it is no file. */
MpInput *mp_input_open_if_regular(const char *path);

/* Takes @fd. */
MpInput *mp_input_new_fd(const char *name, int fd, const MpProgress *progress);

/* @bytes must outlive the input. */
MpInput *mp_input_new_bytes(const char *name, MpText bytes);

/* Decodes on another thread, if the input is a regular file that needs it. Call it first. */
void mp_input_read_ahead(MpInput *input);

void mp_input_free(MpInput *input);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpInput, mp_input_free)

/*
 * The first 64 KiB, or up to 1 MiB of the first line if that is longer. The last line in it may be
 * cut. Call it before reading. Nothing is consumed.
 */
MpText mp_input_head(MpInput *input);

/*
 * The next line, without its LF or CRLF and NUL-terminated, valid until the next call.
 * FALSE at the end or on an error, which mp_input_check tells apart.
 */
gboolean mp_input_next_line(MpInput *input, MpText *out_line);

/*
 * The next run of whole lines, for a reader that finds the line ends as it parses. It ends in LF
 * even if the file does not. CRs are left in, and the reader adds to input->line itself.
 */
gboolean mp_input_next_block(MpInput *input, MpText *out_block);

/* All that is left, valid until the input is freed. Refuses more than MP_MAX_WHOLE_BYTES. */
gboolean mp_input_read_whole(MpInput *input, MpText *out_bytes, GError **error);

/* Fails if reading stopped early: a system error, bad compression or an endless line. */
gboolean mp_input_check(const MpInput *input, GError **error);

static inline MpPosition mp_input_position(const MpInput *input)
{
    return (MpPosition){ .path = input->path, .line = MAX(input->line, 1) };
}
