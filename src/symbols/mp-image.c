#include "symbols/mp-image.h"

#include "base/mp-sort.h"
#include "symbols/mp-address-order.h"

static const char *const THREAD_STARTERS[] = {
    "pthread_create",
    "thrd_create",
    "GOMP_parallel",
    "__kmpc_fork_call",
    "_ZNSt6thread15_M_start_thread",
    "g_thread_new",
};

MpImage *mp_image_new(const char *path)
{
    MpImage *image = g_new(MpImage, 1);

    *image = (MpImage){ .path = g_strdup(path),
                        .symbols = g_array_new(FALSE, FALSE, sizeof(MpSymbol)),
                        .code = g_array_new(FALSE, FALSE, sizeof(MpCodeSection)),
                        .strings = mp_strings_new() };
    return image;
}

void mp_image_free(MpImage *image)
{
    elf_end(image->elf);
    elf_end(image->debug_elf);
    g_array_unref(image->symbols);
    g_array_unref(image->code);
    mp_strings_free(image->strings);
    g_free(image->path);
    g_free(image);
}

const MpCodeSection *mp_image_find_code(const MpImage *image, guint64 address)
{
    guint count = mp_count_below(image->code, address + 1);
    const MpCodeSection *code =
        count > 0 ? &g_array_index(image->code, MpCodeSection, count - 1) : NULL;

    return code != NULL && address < code->end ? code : NULL;
}

void mp_image_add_nameless_function(MpImage *image, guint64 address)
{
    g_autofree char *name = g_strdup_printf("0x%" G_GINT64_MODIFIER "x", address);
    MpSymbol symbol = { .address = address,
                        .name = mp_strings_copy(image->strings, mp_text(name)),
                        .place = image->symbols->len,
                        .binding = MP_BINDING_LOCAL,
                        .type = MP_SYMBOL_FUNCTION,
                        .in_code = TRUE };

    g_array_append_val(image->symbols, symbol);
}

void mp_image_note_name(MpImage *image, MpText name, guint64 value)
{
    if (mp_text_is(name, "__executable_start"))
        image->start = value;
    if (mp_text_is(name, "etext"))
        image->etext = value;
    image->forks |= mp_text_is(name, "fork") || mp_text_has_prefix(name, "fork@");
    for (gsize i = 0; i < G_N_ELEMENTS(THREAD_STARTERS) && name.len > 0; i++) {
        if (name.data[0] == THREAD_STARTERS[i][0] && mp_text_has_prefix(name, THREAD_STARTERS[i]))
            image->starts_threads = TRUE;
    }
}

static int alias_rank(const MpSymbol *symbol)
{
    int underscores = symbol->name[0] != '_' ? 0 : symbol->name[1] != '_' ? 1 : 2;

    return (symbol->binding == MP_BINDING_LOCAL ? 8 : 0) +
           (symbol->type != MP_SYMBOL_FUNCTION ? 4 : 0) + underscores;
}

int mp_symbol_compare_aliases(const MpSymbol *a, const MpSymbol *b)
{
    return alias_rank(a) != alias_rank(b) ? alias_rank(a) - alias_rank(b)
                                          : MP_COMPARE(a->place, b->place);
}
