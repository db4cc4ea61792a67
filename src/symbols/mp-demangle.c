#include "symbols/mp-demangle.h"

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdlib.h>

/*
 * Back references let a short symbol stand for an exponentially long name, and libiberty has no
 * limit on what it writes. Its D demangler cannot be stopped, so that one gets few references.
 */
enum {
    MAX_NAME_BYTES = 64 << 10,
    MAX_SYMBOL_BYTES = 8 << 10,
    MAX_D_REFERENCES = 24,
    FLAGS = DMGL_PARAMS | DMGL_ANSI,
};

typedef struct {
    GString *out;
    gsize limit;
    jmp_buf too_long;
} Sink;

typedef int (*Demangler)(const char *, int, demangle_callbackref, void *);

static void collect(const char *piece, size_t len, void *data)
{
    Sink *sink = data;

    if (sink->out->len + len > sink->limit)
        longjmp(sink->too_long, 1);
    g_string_append_len(sink->out, piece, (gssize)len);
}

static gboolean run_demangler(Demangler demangler, const char *symbol, Sink *sink)
{
    if (setjmp(sink->too_long) != 0)
        return FALSE;
    return demangler(symbol, FLAGS, collect, sink) != 0;
}

static gboolean try_demangler(Demangler demangler, const char *symbol, GString *out)
{
    gsize start = out->len;

    if (run_demangler(demangler, symbol, &(Sink){ .out = out, .limit = start + MAX_NAME_BYTES }))
        return TRUE;
    g_string_truncate(out, start);
    return FALSE;
}

static gboolean try_d(const char *symbol, GString *out)
{
    guint references = 0;

    for (const char *at = symbol; *at != '\0'; at++)
        references += *at == 'Q' ? 1 : 0;

    char *name = references <= MAX_D_REFERENCES ? dlang_demangle(symbol, FLAGS) : NULL;
    gboolean demangled = name != NULL;
    if (demangled)
        g_string_append(out, name);
    free(name);
    return demangled;
}

static gboolean try_all(MpText symbol, GString *out)
{
    if (mp_text_has_prefix(symbol, "__Z") || mp_text_has_prefix(symbol, "__R"))
        symbol = mp_text_skip(symbol, 1); /* Mach-O's extra underscore */
    if (symbol.len < 3 || symbol.len > MAX_SYMBOL_BYTES || symbol.data[0] != '_' ||
        strchr("ZRDG", symbol.data[1]) == NULL)
        return FALSE;

    g_autofree char *terminated = mp_text_dup(symbol);
    if (symbol.data[1] == 'D')
        return try_d(terminated, out);
    /* Rust's older names are valid C++ ones too, so Rust goes first. */
    return try_demangler(rust_demangle_callback, terminated, out) ||
           try_demangler(cplus_demangle_v3_callback, terminated, out);
}

void mp_demangle(MpText symbol, GString *out)
{
    MpText rest = symbol;
    MpText mangled = mp_text_take_field(&rest, '@');

    if (try_all(mangled, out))
        symbol = mp_text_skip(symbol, mangled.len);
    g_string_append_len(out, symbol.data, (gssize)symbol.len);
}
