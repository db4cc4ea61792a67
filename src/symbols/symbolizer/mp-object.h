/*
 * Something that a recording had mapped: a program, a library, the kernel, the code of a JIT
 * compiler. Its files are opened, and each kind of information is read, when first needed.
 */
#pragma once
#include "symbols/symbolizer/mp-address-space.h"
#include "symbols/symbolizer/mp-cfi.h"
#include "symbols/symbolizer/mp-inlines.h"
#include "symbols/symbolizer/mp-kernel-symbols.h"

typedef enum {
    MP_DETAIL_INLINES = 1 << 0,
    MP_DETAIL_LINES = 1 << 1,
} MpDetail;

struct MpObject {
    MpObjectId id;
    MpObjectFile file; /* its status says why an object that was used gave no names */

    /* Private. */
    MpDetail detail;
    const MpObjectFiles *files;
    MpKernelSymbols *kernel;
    GMutex lock; /* elfutils' handles are not safe to share */
    gboolean is_open, has_sought_debug;
    GArray *segments;
    Elf *debug;
    MpSymbolTable *own_symbols;
    const MpSymbolTable *symbols;
    guint64 base; /* without segments: the address of offset 0 in @symbols */
    MpDwarf *dwarf;
    MpInlines *inlines;
    Dwarf_CFI *cfi;
    GHashTable *rules; /* by offset */
};

/* It finds its files as @kernel does. That and the strings of @id must outlive it. */
MpObject *mp_object_new(const MpObjectId *id, MpDetail detail, MpKernelSymbols *kernel);
void mp_object_free(MpObject *object);

/*
 * Sets @frames to the MpCodeFrame of each function at @offset, innermost first. There is at least
 * one. All but the last were inlined. Only one thread may ask about the kernel and its modules.
 */
void mp_object_find_frames(MpObject *object, guint64 offset, GArray *frames);

/* The offset of the code that is @address bytes past the start of the object's first segment. */
guint64 mp_object_relative_offset(MpObject *object, guint64 address);

/* Returns: (transfer none) (nullable). Any thread may ask. */
const MpUnwindRule *mp_object_unwind_rule(MpObject *object, guint64 offset);
