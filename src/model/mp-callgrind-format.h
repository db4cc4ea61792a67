/*
 * What the Callgrind reader and writer agree on. Facts that the format has no line for go in
 * comments, which other programs pass over.
 */
#pragma once

#define MP_CALLGRIND_MAGIC "# callgrind format"
#define MP_CALLGRIND_UNKNOWN "???"

/* NAME KIND DECIMALS PERIOD UNIT: what an event measures. A KIND that is a guess ends in "?". */
#define MP_CALLGRIND_METRIC "# mprofc metric:"

/* A cost for each event: the current function's, where its calls do not add up to it. */
#define MP_CALLGRIND_INCLUSIVE "# mprofc inclusive:"

/* The counts of the calls that follow are placeholders; and again real. */
#define MP_CALLGRIND_UNCOUNTED "# mprofc calls: not counted"
#define MP_CALLGRIND_COUNTED "# mprofc calls: counted"

/* The current function is none: it holds the cost and the calls that belong to no function. */
#define MP_CALLGRIND_OUTSIDE "# mprofc outside"
