/* Bounds the size of formats that spell out every stack, which is quadratic in a tree's depth. */
#pragma once
#include "analyze/mp-unroll.h"

/* How far such a format unrolls a graph. */
#define MP_MAX_WRITTEN_NODES 50000

/*
 * The most frames to write of one stack: of a deeper one, that many less one from the root, and the
 * leaf. @written tells, by node, which stacks are written. Adds a warning if any will be shortened,
 * and one if they are @inferred.
 */
guint32 mp_written_stack_depth(const MpStacks *stacks, const guint8 *written, gboolean inferred,
                               GPtrArray *warnings);
