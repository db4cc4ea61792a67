/*
 * What a process had mapped at one moment. A space never changes: mapping something gives a new
 * one, which shares most of its memory with the old. So every moment of a recording can be kept,
 * a fork costs nothing, and a space's pointer can be the key of a cache.
 */
#pragma once
#include <glib.h>

typedef struct MpObject MpObject;

/* NULL is the empty space. */
typedef struct MpAddressSpace MpAddressSpace;

/* Owns the memory of spaces. */
typedef struct MpAddressSpaces MpAddressSpaces;

/* A byte of an object. */
typedef struct {
    MpObject *object; /* NULL if nothing is mapped */
    guint64 offset;
} MpPlace;

MpAddressSpaces *mp_address_spaces_new(void);
void mp_address_spaces_free(MpAddressSpaces *spaces);

/* Returns: (transfer none): @space, but with @place at @start and what follows it up to @end. */
const MpAddressSpace *mp_address_space_map(MpAddressSpaces *spaces, const MpAddressSpace *space,
                                           guint64 start, guint64 end, MpPlace place);

/* Any thread may ask. */
MpPlace mp_address_space_find(const MpAddressSpace *space, guint64 address);
