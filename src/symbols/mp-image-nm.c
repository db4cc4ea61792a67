/* An image from nm's lines: "ADDRESS [SIZE] LETTER NAME[<tab>FILE:LINE]", or "U NAME". */
#include "symbols/mp-image.h"

#include "base/mp-input.h"
#include "symbols/mp-address-order.h"

/* Reads the line's fields into @symbol. @out_letter gets 'U' for one that has no address. */
static gboolean parse_line(MpText line, MpSymbol *symbol, char *out_letter, gsize *out_digits,
                           MpText *out_name)
{
    MpText address = mp_text_take_word(&line);
    gboolean undefined = address.len == 1 && strchr("Uwv", address.data[0]) != NULL;
    MpText letter = undefined ? mp_text("U") : mp_text_take_word(&line);

    if (!undefined && !mp_text_to_hex(address, &symbol->address))
        return FALSE;
    if (letter.len > 1 && mp_text_to_hex(letter, &symbol->size))
        letter = mp_text_take_word(&line);
    if (letter.len != 1)
        return FALSE;

    line = mp_text_trim(line);
    *out_name = mp_text_take_field(&line, '\t');
    *out_letter = letter.data[0];
    *out_digits = address.len;
    return TRUE;
}

static gboolean is_heading(MpText line)
{
    return line.len == 0 || mp_text_has_suffix(line, ":");
}

/* Any symbol ends the code before it, which is all that nm tells of sections. */
static gboolean read_lines(MpImage *image, MpInput *input, GArray *others, GError **error)
{
    for (MpText line, name; mp_input_next_line(input, &line);) {
        MpSymbol symbol = { .place = image->symbols->len, .in_code = TRUE };
        gsize digits;
        char letter;

        if (!parse_line(line, &symbol, &letter, &digits, &name)) {
            if (is_heading(mp_text_trim(line)))
                continue;
            return mp_fail_expected(error, mp_input_position(input),
                                    "a line of nm's output: ADDRESS TYPE NAME", line);
        }
        mp_image_note_name(image, name, symbol.address);
        image->is_dynamic |= letter == 'U';
        if (letter == 'U' || letter == 'a' || letter == 'A' || name.len == 0)
            continue;
        image->pointer_size = MAX(image->pointer_size, digits > 8 ? 8U : 4U);
        if (letter == '\0' || strchr("TtWi", letter) == NULL) {
            g_array_append_val(others, symbol.address);
            continue;
        }
        symbol.name = mp_strings_copy(image->strings, name);
        symbol.type = letter == 'i' ? MP_SYMBOL_RESOLVER : MP_SYMBOL_FUNCTION;
        symbol.binding = letter == 't'   ? MP_BINDING_LOCAL
                         : letter == 'W' ? MP_BINDING_WEAK
                                         : MP_BINDING_GLOBAL;
        g_array_append_val(image->symbols, symbol);
    }
    return mp_input_check(input, error);
}

/* The code runs from its first symbol to the first other symbol that follows its last. */
static void guess_code(MpImage *image, const GArray *others)
{
    const MpSymbol *symbols = &g_array_index(image->symbols, MpSymbol, 0);
    MpCodeSection code = { .start = symbols[0].address, .end = G_MAXUINT64 };
    guint last = image->symbols->len - 1;

    while (last > 0 && symbols[last].binding == MP_BINDING_WEAK)
        last--; /* such as data_start */
    for (guint i = 0; i < others->len; i++) {
        if (g_array_index(others, guint64, i) > symbols[last].address)
            code.end = MIN(code.end, g_array_index(others, guint64, i));
    }
    if (image->etext >= symbols[last].address && image->etext > code.start)
        code.end = image->etext;
    g_array_append_val(image->code, code);
}

MpImage *mp_image_open_nm(const char *path, GError **error)
{
    g_autoptr(MpInput) input = mp_input_open(path, NULL, error);
    g_autoptr(MpImage) image = mp_image_new(path);
    g_autoptr(GArray) others = g_array_new(FALSE, FALSE, sizeof(guint64));

    image->origin = MP_SYMBOLS_LISTED;
    if (input == NULL || !read_lines(image, input, others, error))
        return NULL;
    if (image->symbols->len == 0) {
        mp_fail_at(error, MP_ERROR_INCOMPATIBLE, mp_input_position(input),
                   "expected nm's output with a function in it (type T or t), found none");
        return NULL;
    }
    mp_sort_by_address(image->symbols);
    guess_code(image, others);
    return g_steal_pointer(&image);
}
