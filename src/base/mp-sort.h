/*
 * Sorts the rows of a long listing. qsort calls back for each comparison, which then fetches two
 * rows from anywhere in memory; here each key is fetched once, and only if those before it tie.
 */
#pragma once
#include "base/mp-text.h"

/* Items go by their numbers, lowest first, then by their texts, as strcmp has them. */
typedef struct {
    guint n_numbers;
    guint64 (*number)(guint32 item, guint index, gconstpointer data);
    guint n_texts;
    const char *(*text)(guint32 item, guint index, gconstpointer data); /* NULL is as "" */
    gconstpointer data;
} MpOrder;

/* Items that tie in everything stay in the order that they had. */
void mp_sort(guint32 *items, guint32 count, const MpOrder *order);

/* As mp_sort for the first @wanted places. The other items follow in no useful order. */
void mp_sort_first(guint32 *items, guint32 count, guint32 wanted, const MpOrder *order);

/* -1, 0 or 1, for a comparison function. It evaluates its arguments twice. */
#define MP_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* For g_ptr_array_sort, on an array of strings. */
int mp_compare_strings(gconstpointer first, gconstpointer second);

/* A number that puts the highest @value first. */
static inline guint64 mp_descending_integer(gint64 value)
{
    return (guint64)G_MAXINT64 - (guint64)value;
}

/* Likewise. The bits of a double rise with its size. */
static inline guint64 mp_descending_double(double value)
{
    gint64 bits;

    memcpy(&bits, &value, sizeof bits);
    return mp_descending_integer(bits < 0 ? -(bits & G_MAXINT64) : bits);
}
