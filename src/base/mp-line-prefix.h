/* What CI services, containers and loggers put before each line: a time, or the name of a job. */
#pragma once
#include "base/mp-source.h"

/*
 * Takes @source, and returns one that gives its lines without their prefixes. That is @source
 * itself unless nearly all of its first lines have one: a few may only look as if they did.
 */
MpSource *mp_remove_line_prefixes(MpSource *source);

/*
 * For a log, of which any part may have prefixes: whether a line of @block has one. After each line
 * that is tested, @stride bytes are skipped. The last line is always tested.
 */
gboolean mp_has_line_prefix(MpText block, gsize stride);

/* @line without all the prefixes that it has. */
MpText mp_without_line_prefixes(MpText line);
