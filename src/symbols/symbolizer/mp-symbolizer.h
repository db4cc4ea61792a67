/* The objects and address spaces of one recording. It names addresses only through its objects. */
#pragma once
#include "symbols/symbolizer/mp-object.h"

typedef struct {
    MpAddressSpaces *spaces;
    GPtrArray *objects; /* MpObject, in the order in which they were first mapped */

    /* Private. */
    MpDetail detail;
    MpObjectFiles *files;
    MpKernelSymbols kernel;
    MpStrings *strings;
    MpIndex index;
} MpSymbolizer;

/* The strings of @machine must outlive it. */
MpSymbolizer *mp_symbolizer_new(const MpRecordedMachine *machine, MpDetail detail);
void mp_symbolizer_free(MpSymbolizer *symbolizer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpSymbolizer, mp_symbolizer_free)

/* Finds or adds the object that @id describes. Its strings are copied. */
MpObject *mp_symbolizer_object(MpSymbolizer *symbolizer, const MpObjectId *id);

/* Warns of the objects that were asked for names, and whose files are gone or have changed. */
void mp_symbolizer_warn(const MpSymbolizer *symbolizer, const char *path, GPtrArray *warnings);
