/*
 * make-gmon POINTER_BYTES little|big tagged|bsd|4.4bsd <SCRIPT >gmon.out
 *
 * Writes a gmon.out without any of mprofc's code. The script's lines, with numbers as in C:
 *     histogram LOW HIGH BINS RATE [DIMENSION]
 *     bin INDEX SAMPLES                 of the histogram before
 *     arc FROM SELF CALLS
 */
#include <glib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    GByteArray *bytes;
    guint pointer_size;
    gboolean big_endian;
    const char *layout;
    guint bins_at;
} File;

static void set(File *file, gsize offset, guint64 value, guint size)
{
    for (guint i = 0; i < size; i++)
        file->bytes->data[offset + (file->big_endian ? size - 1 - i : i)] =
            (guint8)(value >> 8 * i);
}

static guint put_zeros(File *file, guint count)
{
    guint offset = file->bytes->len;

    memset(g_byte_array_set_size(file->bytes, offset + count)->data + offset, 0, count);
    return offset;
}

static void put(File *file, guint64 value, guint size)
{
    set(file, put_zeros(file, size), value, size);
}

static gboolean is(const File *file, const char *layout)
{
    return strcmp(file->layout, layout) == 0;
}

static void put_histogram(File *file, const guint64 *numbers, const char *dimension)
{
    if (is(file, "tagged"))
        put(file, 0, 1);
    put(file, numbers[0], file->pointer_size);
    put(file, numbers[1], file->pointer_size);
    if (is(file, "tagged")) {
        put(file, numbers[2], 4);
        put(file, numbers[3], 4);
        for (gsize i = 0; i < 15; i++)
            put(file, i < strlen(dimension) ? (guchar)dimension[i] : 0, 1);
        put(file, (guchar)dimension[0], 1);
    } else if (is(file, "bsd")) {
        put(file, file->bytes->len + 4 + 2 * numbers[2], 4);
    } else {
        put(file, file->bytes->len + 24 + 2 * numbers[2], 4);
        put(file, 0x00051879, 4);
        put(file, numbers[3], 4);
        put_zeros(file, 12);
    }
    file->bins_at = put_zeros(file, 2 * (guint)numbers[2]);
}

static void obey(File *file, char *line)
{
    char *rest = line + strcspn(line, " ");
    guint64 numbers[4];

    for (gsize i = 0; i < G_N_ELEMENTS(numbers); i++)
        numbers[i] = strtoull(rest, &rest, 0);
    if (g_str_has_prefix(line, "histogram ")) {
        put_histogram(file, numbers, g_strstrip(rest)[0] != '\0' ? rest : "seconds");
    } else if (g_str_has_prefix(line, "bin ")) {
        g_assert(file->bins_at + 2 * numbers[0] < file->bytes->len);
        set(file, file->bins_at + 2 * numbers[0], numbers[1], 2);
    } else {
        g_assert(g_str_has_prefix(line, "arc "));
        if (is(file, "tagged"))
            put(file, 1, 1);
        put(file, numbers[0], file->pointer_size);
        put(file, numbers[1], file->pointer_size);
        put(file, numbers[2], is(file, "tagged") ? 4 : file->pointer_size);
    }
}

int main(int argc, char **argv)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    char line[256];

    if (argc != 4)
        return EXIT_FAILURE;

    File file = { bytes, argv[1][0] == '8' ? 8 : 4, strcmp(argv[2], "big") == 0, argv[3], 0 };
    if (is(&file, "tagged")) {
        g_byte_array_append(bytes, (const guint8 *)"gmon", 4);
        put(&file, 1, 4);
        put_zeros(&file, 12);
    }
    while (fgets(line, sizeof line, stdin) != NULL)
        obey(&file, line);
    return fwrite(bytes->data, 1, bytes->len, stdout) == bytes->len ? EXIT_SUCCESS : EXIT_FAILURE;
}
