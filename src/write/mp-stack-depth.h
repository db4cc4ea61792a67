/* A maximum depth for formats that write each stack in full, and so grow with its square. */
#pragma once
#include "analyze/mp-unroll.h"

/* How far such a format unrolls a graph. */
#define MP_MAX_WRITTEN_NODES 50000

/*
 * Returns the most frames to write of one stack. A deeper stack keeps its leaf, and its outermost
 * frames. @written tells, by node, which stacks are written. Adds a warning if any will be
 * shortened, and one if they are @inferred.
 */
guint32 mp_written_stack_depth(const MpStacks *stacks, const guint8 *written, gboolean inferred,
                               GPtrArray *warnings);
