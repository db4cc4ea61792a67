/*
 * The symbols that GNU gprof keeps. Sizes are ignored, so each reaches to the next, and all of them
 * take an index number: listings agree only if the sets are the same.
 */
#pragma once
#include "symbols/mp-address-order.h"
#include "symbols/mp-dwarf.h"

typedef struct {
    guint64 address;
    const char *name;
    const char *file; /* interned, or NULL */
    guint32 line;
    guint32 place; /* in the executable's table */
    guint8 is_local;
    guint8 is_function;
} MpGprofSymbol;

typedef struct {
    gboolean no_locals;
    gboolean by_line;   /* each source line is a symbol too */
    gboolean all_files; /* look up the source of every symbol, and not only of the locals */
} MpGprofSymbolRules;

typedef struct {
    MpGprofSymbol *items; /* by address, one for each */
    guint32 count;

    /* Private. */
    MpAddressOrder order;
    guint64 end;
    MpDwarf *dwarf;
} MpGprofSymbols;

/* The symbols are those of @listing, if it is not NULL. Both images must outlive the result. */
MpGprofSymbols *mp_gprof_symbols_new(const MpImage *executable, const MpImage *listing,
                                     MpGprofSymbolRules rules);
void mp_gprof_symbols_free(MpGprofSymbols *symbols);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpGprofSymbols, mp_gprof_symbols_free)

/* The index of the symbol that @address belongs to, or MP_NONE. */
static inline guint32 mp_gprof_symbols_find(const MpGprofSymbols *symbols, guint64 address)
{
    guint32 index = mp_address_order_find(&symbols->order, address);

    return index + 1 == symbols->count && address >= symbols->end ? MP_NONE : index;
}

/* @symbol's file, which it must have, without its folder. */
static inline const char *mp_gprof_symbol_base_name(const MpGprofSymbol *symbol)
{
    const char *slash = strrchr(symbol->file, '/');

    return slash != NULL ? slash + 1 : symbol->file;
}
