/* A program as its symbols describe it: from an ELF file, or from what nm printed of one. */
#pragma once
#include "base/mp-error.h"
#include "base/mp-strings.h"

#include <libelf.h>

typedef enum {
    MP_BINDING_GLOBAL,
    MP_BINDING_WEAK,
    MP_BINDING_LOCAL,
} MpBinding;

typedef enum {
    MP_SYMBOL_FUNCTION,
    MP_SYMBOL_RESOLVER, /* chooses the code of an indirect function */
    MP_SYMBOL_LABEL,
    MP_SYMBOL_OBJECT,
} MpSymbolType;

/* A symbol that is in code, or is weak. */
typedef struct {
    guint64 address; /* of the code itself: no Thumb bit, and no ppc64 descriptor */
    guint64 size;    /* 0 if unknown */
    const char *name;
    const char *unit; /* of a local: the file that it was compiled from, or NULL */
    guint32 place;    /* in the file's own order */
    guint8 binding;   /* MpBinding */
    guint8 type;      /* MpSymbolType */
    guint8 in_code;
} MpSymbol;

typedef struct {
    guint64 start, end;
    const guint8 *bytes; /* or NULL */
} MpCodeSection;

typedef enum {
    MP_SYMBOLS_FULL,
    MP_SYMBOLS_DYNAMIC, /* the file is stripped, and only its exported functions have names */
    MP_SYMBOLS_LISTED,  /* by nm */
} MpSymbolOrigin;

/* Once loaded, an image may be looked at from any thread, but for its Elf handles. */
typedef struct {
    char *path;
    guint pointer_size;
    gboolean big_endian; /* not known of MP_SYMBOLS_LISTED */
    guint machine;       /* EM_ARM and the like, or EM_NONE */
    MpSymbolOrigin origin;
    GArray *symbols;         /* MpSymbol, by address and then by place */
    const char *strings_end; /* of the ELF string table that the names lie in, or NULL */
    GArray *code;            /* MpCodeSection, by address */
    guint64 start;           /* where the linker says that the program starts, or 0 */
    guint64 etext;           /* where the linker says that the code ends, or 0 */
    gboolean is_dynamic;
    gboolean starts_threads;
    gboolean forks;

    Elf *elf;       /* or NULL */
    Elf *debug_elf; /* the separate debug file, or NULL */
    MpStrings *strings;
} MpImage;

/* Follows a build id or debug link if the file lacks symbols or debug information. */
MpImage *mp_image_open_elf(const char *path, GError **error);

/* Reads the output of nm, with or without -S, -C or -l. */
MpImage *mp_image_open_nm(const char *path, GError **error);

void mp_image_free(MpImage *image);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpImage, mp_image_free)

/* Returns: (nullable): the section of code that holds @address. */
const MpCodeSection *mp_image_find_code(const MpImage *image, guint64 address);

/* For the two loaders. */
MpImage *mp_image_new(const char *path);
void mp_image_add_nameless_function(MpImage *image, guint64 address);

/* Takes note of what a symbol, defined or not, says of the program as a whole. */
void mp_image_note_name(MpImage *image, MpText name, guint64 value);

/* Which of two names for one address to show: below 0 for @a. It is gprof's order too. */
int mp_symbol_compare_aliases(const MpSymbol *a, const MpSymbol *b);
