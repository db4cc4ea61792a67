/*
 * perf's own messages, in text that was saved with 2>&1. Its output is buffered and its messages
 * are not, so they may start in the middle of a line, which then goes on after them.
 */
#pragma once
#include "base/mp-text.h"

typedef struct {
    GString *held;         /* the start of a line that a message interrupted */
    gboolean reports_loss; /* a message said that samples were lost */
    gboolean is_joined;    /* @held has been handed out */
    gboolean expects_blank;
} MpPerfMessages;

/* Whether @line ends in a message. */
gboolean mp_perf_has_message(MpText line);

/* Returns FALSE if @line ends in a message. Otherwise puts any interrupted text before it. */
gboolean mp_perf_messages_filter(MpPerfMessages *messages, MpText *line);
