/* Tells the JSON formats apart by their keys, which may come in any order. */
#pragma once
#include "read/mp-reader.h"

#define MP_MAX_JSON_LOOKAHEAD ((gsize)64 << 20)

/*
 * Looks ahead in @input, by up to MP_MAX_JSON_LOOKAHEAD, for a key among the json_paths of
 * @readers. Nothing is consumed. Returns: (nullable): the reader that lists the first such key.
 */
const MpReader *mp_json_find_reader(MpInput *input, const MpReader *const *readers, gsize count);
