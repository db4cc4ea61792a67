#include "symbols/mp-x86.h"

#include <elf.h>

enum {
    CALL = 0xe8,
    JUMP = 0xe9,
    SHORT_JUMP = 0xeb,
    INDIRECT = 0xff, /* a call, if the next byte's middle bits are 2 */
    LONGEST_INDIRECT_CALL = 7,
};

const MpCodeSection *mp_x86_find_code(const MpImage *image, guint64 address)
{
    if (image->machine != EM_386 && image->machine != EM_X86_64)
        return NULL;

    const MpCodeSection *code = mp_image_find_code(image, address);
    return code != NULL && code->bytes != NULL ? code : NULL;
}

/* The bytes of an instruction of @length that ends at @end, if it starts with @opcode. */
static const guint8 *instruction(const MpCodeSection *code, guint64 end, guint length, guint opcode)
{
    if (code->bytes == NULL || end > code->end || end < code->start || end - code->start < length)
        return NULL;

    const guint8 *bytes = code->bytes + (end - code->start - length);
    return bytes[0] == opcode ? bytes : NULL;
}

static guint64 near_target(const MpCodeSection *code, guint64 end, guint opcode)
{
    const guint8 *bytes = instruction(code, end, 5, opcode);
    gint32 offset;

    if (bytes == NULL)
        return 0;
    memcpy(&offset, bytes + 1, sizeof offset);
    return end + (guint64)GINT32_FROM_LE(offset);
}

guint64 mp_x86_next_call(const MpCodeSection *code, guint64 *address, guint64 end)
{
    guint64 first = MAX(*address - code->start, 5);
    guint64 past = MIN(end - code->start, code->end - code->start + 1);
    const guint8 *call = first < past ? memchr(code->bytes + first - 5, CALL, past - first) : NULL;

    if (call == NULL)
        return 0;
    *address = code->start + (guint64)(call - code->bytes) + 5;
    return near_target(code, *address, CALL);
}

/* By the ModRM byte at @bytes[1], and the SIB byte after it, if there is room for one. */
static guint indirect_call_length(const guint8 *bytes, guint room)
{
    guint mode = bytes[1] >> 6;
    gboolean has_index = mode != 3 && (bytes[1] & 7) == 4;
    guint base = bytes[has_index && room > 2 ? 2 : 1] & 7;
    guint offset_bytes = mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0;

    return (has_index ? 3U : 2U) + offset_bytes;
}

static inline gboolean follows_indirect_call(const MpCodeSection *code, guint64 address,
                                             guint length)
{
    const guint8 *bytes = instruction(code, address, length, INDIRECT);

    return bytes != NULL && (bytes[1] >> 3 & 7) == 2 &&
           indirect_call_length(bytes, length) == length;
}

guint32 mp_x86_indirect_returns(const MpCodeSection *code, guint64 first, guint count)
{
    guint64 offset = first - code->start, size = code->end - code->start;
    guint32 returns = 0;

    for (guint64 at = offset - MIN(offset, LONGEST_INDIRECT_CALL);
         at + 2 <= MIN(offset + count, size); at++) {
        if (code->bytes[at] != INDIRECT)
            continue;

        guint length = indirect_call_length(code->bytes + at, (guint)MIN(size - at, 3));
        guint64 index = at + length - offset;
        if (index < count && follows_indirect_call(code, first + index, length))
            returns |= 1U << index;
    }
    return returns;
}

gboolean mp_x86_follows_call(const MpCodeSection *code, guint64 address)
{
    return instruction(code, address, 5, CALL) != NULL || follows_indirect_call(code, address, 6) ||
           follows_indirect_call(code, address, 2);
}

gboolean mp_x86_jumps_to(const MpCodeSection *code, guint64 start, guint64 end, guint64 target)
{
    for (guint64 at = MIN(end, code->end); at > start; at--) {
        const guint8 *bytes = instruction(code, at, 2, SHORT_JUMP);

        if (near_target(code, at, JUMP) == target ||
            (bytes != NULL && at + (guint64)(gint8)bytes[1] == target))
            return TRUE;
    }
    return FALSE;
}
