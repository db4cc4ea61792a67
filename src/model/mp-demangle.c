/*
 * libiberty limits how deep it recurses, but neither what it writes nor the time that it takes, and
 * back references let a short symbol stand for an exponentially long name. So its output is cut
 * off, and symbols that would keep it busy without output are left as they are.
 */
#include "model/mp-demangle.h"

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdlib.h>

enum {
    MAX_SYMBOL_BYTES = 16 << 10, /* libiberty takes about 200 bytes of stack for each */
    MAX_SHORT_SYMBOL_BYTES = DEMANGLE_RECURSION_LIMIT / 2, /* all that it takes by default */
    MAX_NAME_BYTES = 64 << 10,                             /* of a short symbol */
    MAX_LONG_NAME_BYTES = 256 << 10,
    MAX_TEMPLATE_COPIES = 128 << 10, /* 16 bytes of stack each */
    MAX_D_REFERENCES = 24,
    MAX_VARIANT_TRIES = 16,
    FLAGS = DMGL_PARAMS | DMGL_ANSI,
    CPLUS_FLAGS = FLAGS | DMGL_NO_RECURSE_LIMIT, /* MAX_SYMBOL_BYTES takes its place */
};

typedef struct {
    GString *out;
    int flags;
    gsize max_len;
    jmp_buf too_long;
} Sink;

typedef int (*Demangler)(const char *, int, demangle_callbackref, void *);
typedef struct demangle_component Component;

static void collect(const char *piece, size_t len, void *data)
{
    Sink *sink = data;

    if (sink->out->len + len > sink->max_len)
        longjmp(sink->too_long, 1);
    g_string_append_len(sink->out, piece, (gssize)len);
}

static gboolean is_long(const char *symbol)
{
    return strlen(symbol) > MAX_SHORT_SYMBOL_BYTES;
}

static gsize max_name_bytes(const char *symbol)
{
    return is_long(symbol) ? MAX_LONG_NAME_BYTES : MAX_NAME_BYTES;
}

static gboolean run_demangler(Demangler demangler, const char *symbol, Sink *sink)
{
    if (setjmp(sink->too_long) != 0)
        return FALSE;
    return demangler(symbol, sink->flags, collect, sink) != 0;
}

static gboolean try_demangler(Demangler demangler, int flags, const char *symbol, GString *out)
{
    gsize start = out->len;

    if (run_demangler(
            demangler, symbol,
            &(Sink){ .out = out, .flags = flags, .max_len = start + max_name_bytes(symbol) }))
        return TRUE;
    g_string_truncate(out, start);
    return FALSE;
}

/*
 * After F or D, G starts a count of lifetimes in base 62, which the demangler counts up to even
 * where it prints nothing. Real counts have one digit. The same letters may be part of a name or a
 * hash; only there can the G be another letter, and the symbol still be valid.
 */
static gboolean may_bind_many_lifetimes(const char *symbol)
{
    g_autofree char *altered = NULL;

    for (const char *at = symbol; (at = strchr(at + 1, 'G')) != NULL;) {
        if ((at[-1] == 'F' || at[-1] == 'D') && g_ascii_isalnum(at[1]) && g_ascii_isalnum(at[2])) {
            altered = altered != NULL ? altered : g_strdup(symbol);
            altered[at - symbol] = 'H';
        }
    }
    if (altered == NULL)
        return FALSE;

    g_autoptr(GString) name = g_string_new(NULL);
    return !try_demangler(rust_demangle_callback, FLAGS, altered, name);
}

/* An older name has a hash, which starts with "17h". */
static gboolean try_rust(const char *symbol, GString *out)
{
    return (symbol[1] == 'R' ? !may_bind_many_lifetimes(symbol) : strstr(symbol, "17h") != NULL) &&
           try_demangler(rust_demangle_callback, FLAGS, symbol, out);
}

/* Fills @parts with what @component is made of. Either may be NULL. */
static void list_parts(const Component *component, const Component *parts[2])
{
    parts[0] = parts[1] = NULL;
    switch (component->type) {
    case DEMANGLE_COMPONENT_NAME:
    case DEMANGLE_COMPONENT_OPERATOR:
    case DEMANGLE_COMPONENT_BUILTIN_TYPE:
    case DEMANGLE_COMPONENT_FIXED_TYPE:
    case DEMANGLE_COMPONENT_SUB_STD:
    case DEMANGLE_COMPONENT_TEMPLATE_PARAM:
    case DEMANGLE_COMPONENT_FUNCTION_PARAM:
    case DEMANGLE_COMPONENT_UNNAMED_TYPE:
    case DEMANGLE_COMPONENT_NUMBER:
    case DEMANGLE_COMPONENT_CHARACTER:
        break;
    case DEMANGLE_COMPONENT_EXTENDED_OPERATOR:
        parts[0] = component->u.s_extended_operator.name;
        break;
    case DEMANGLE_COMPONENT_CTOR:
        parts[0] = component->u.s_ctor.name;
        break;
    case DEMANGLE_COMPONENT_DTOR:
        parts[0] = component->u.s_dtor.name;
        break;
    case DEMANGLE_COMPONENT_LAMBDA:
    case DEMANGLE_COMPONENT_DEFAULT_ARG:
        parts[0] = component->u.s_unary_num.sub;
        break;
    default:
        parts[0] = component->u.s_binary.left;
        parts[1] = component->u.s_binary.right;
    }
}

/*
 * Whether @symbol parses, and with its references followed has few enough components to print. The
 * printer puts a copy of each template on the stack for each reference to a template parameter; it
 * counts a component at most twice.
 */
static gboolean expands_within_maximum(const char *symbol)
{
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    void *block = NULL;
    Component *top = cplus_demangle_v3_components(symbol, CPLUS_FLAGS, &block);
    gsize block_bytes = 2 * strlen(symbol) * sizeof *top;
    g_autofree guint8 *visits = g_malloc0(2 * strlen(symbol));
    gsize count = 0, max_count = max_name_bytes(symbol), templates = 0, references = 0;

    if (top == NULL)
        return FALSE;
    for (g_ptr_array_add(pending, top); pending->len > 0 && count < max_count; count++) {
        const Component *component = g_ptr_array_steal_index(pending, pending->len - 1);
        guint8 *visited = &visits[component - (Component *)block];
        const Component *parts[2];

        /* All components lie in one block. A newer kind may keep other things where parts go. */
        list_parts(component, parts);
        if (*visited < 2) {
            ++*visited;
            templates += component->type == DEMANGLE_COMPONENT_TEMPLATE;
            references += (component->type == DEMANGLE_COMPONENT_REFERENCE ||
                           component->type == DEMANGLE_COMPONENT_RVALUE_REFERENCE) &&
                          parts[0] != NULL && parts[0]->type == DEMANGLE_COMPONENT_TEMPLATE_PARAM;
        }
        for (int i = 0; i < 2; i++) {
            gsize offset = (guintptr)parts[i] - (guintptr)block;

            if (offset < block_bytes && offset % sizeof *top == 0)
                g_ptr_array_add(pending, (gpointer)parts[i]);
        }
    }
    free(block);
    return pending->len == 0 && templates * references <= MAX_TEMPLATE_COPIES;
}

/* To expand a parameter pack (Dp, sp) or count it (sZ), the demangler searches all its pattern. */
static gboolean try_cplus(const char *symbol, int flags, GString *out)
{
    const char *mangled = strstr(symbol, "_Z"); /* _GLOBAL__I_ may come before it */
    gboolean has_pack = strstr(symbol, "Dp") != NULL || strstr(symbol, "sp") != NULL ||
                        strstr(symbol, "sZ") != NULL;

    return (mangled != NULL ? (!has_pack && !is_long(symbol)) || expands_within_maximum(mangled)
                            : !is_long(symbol)) &&
           try_demangler(cplus_demangle_v3_callback, flags, symbol, out);
}

/* This demangler cannot be stopped, so it gets few back references. */
static gboolean try_d(const char *symbol, GString *out)
{
    guint references = 0;

    for (const char *at = symbol; *at != '\0'; at++)
        references += *at == 'Q' ? 1 : 0;

    char *name = references <= MAX_D_REFERENCES ? dlang_demangle(symbol, FLAGS) : NULL;
    gboolean demangled = name != NULL && strlen(name) <= MAX_NAME_BYTES;
    if (demangled)
        g_string_append(out, name);
    free(name);
    return demangled;
}

static gboolean try_all(MpText symbol, int cplus_flags, GString *out)
{
    if (mp_text_has_prefix(symbol, "__Z") || mp_text_has_prefix(symbol, "__R"))
        symbol = mp_text_skip(symbol, 1); /* Mach-O's extra underscore */
    if (symbol.len < 3 || symbol.len > MAX_SYMBOL_BYTES || symbol.data[0] != '_' ||
        strchr("ZRDG", symbol.data[1]) == NULL)
        return FALSE;

    /* Rust's older names are valid C++ ones too, so Rust goes first. */
    g_autofree char *terminated = mp_text_dup(symbol);
    if (try_rust(terminated, out))
        return TRUE;
    return symbol.data[1] == 'D' ? !is_long(terminated) && try_d(terminated, out)
                                 : try_cplus(terminated, cplus_flags, out);
}

static void demangle(MpText symbol, int cplus_flags, GString *out)
{
    MpText rest = symbol;
    MpText mangled = mp_text_take_field(&rest, '@');

    if (try_all(mangled, cplus_flags, out))
        symbol = mp_text_skip(symbol, mangled.len);
    g_string_append_len(out, symbol.data, (gssize)symbol.len);
}

void mp_demangle(MpText symbol, GString *out)
{
    demangle(symbol, CPLUS_FLAGS, out);
}

void mp_demangle_without_parameters(MpText symbol, GString *out)
{
    demangle(symbol, CPLUS_FLAGS & ~FLAGS, out);
}

static int variant_of(const char *symbol)
{
    int variant = (int)is_gnu_v3_mangled_ctor(symbol);

    return variant != 0 ? variant : (int)is_gnu_v3_mangled_dtor(symbol);
}

/* A class may be called MD4. The right digit is the one that changes the demangler's answer. */
gsize mp_find_constructor_variant(const char *symbol)
{
    if (!g_str_has_prefix(symbol, "_Z") || strlen(symbol) > MAX_SYMBOL_BYTES)
        return 0;

    guint tries = 0;
    for (const char *at = symbol; tries < MAX_VARIANT_TRIES && (at = strpbrk(at, "CD")) != NULL;) {
        at += g_str_has_prefix(at, "CI") ? 2 : 1; /* an inherited constructor */
        if (*at != '1' && *at != '2' && *at != '4')
            continue;
        tries++;

        g_autofree char *other = g_strdup(symbol);
        other[at - symbol] = *at == '1' ? '2' : '1';

        int changed = variant_of(other);
        if (changed != 0 && changed != variant_of(symbol))
            return (gsize)(at - symbol);
    }
    return 0;
}
