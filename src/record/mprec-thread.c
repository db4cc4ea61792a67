#include "mprec-thread.h"

enum {
    FIRST_FRAMES = 256
};

MPREC_THREAD_LOCAL Local mprec_local;

static size_t bytes_between(const Frame *first, const Frame *end)
{
    return (size_t)(end - first) * sizeof(Frame);
}

Thread *mprec_thread_new(void)
{
    Thread *thread = mprec_pages_new(sizeof *thread);
    Frame *frames = mprec_pages_new(FIRST_FRAMES * sizeof *frames);

    if (thread == NULL || frames == NULL) {
        mprec_pages_free(thread, sizeof *thread);
        mprec_pages_free(frames, FIRST_FRAMES * sizeof *frames);
        return NULL;
    }
    mprec_tree_init(&thread->tree);
    frames[0] =
        (Frame){ .node = &thread->tree.root, .has_node = true, .position.address = UINTPTR_MAX };
    thread->frames = frames;
    thread->frames_end = frames + FIRST_FRAMES;
    mprec_thread_set_top(thread, frames);
    return thread;
}

void mprec_thread_free(Thread *thread)
{
    mprec_tree_clear(&thread->tree);
    mprec_pages_free(thread->frames, bytes_between(thread->frames, thread->frames_end));
    mprec_pages_free(thread, sizeof *thread);
}

uint64_t mprec_thread_read_clock(const Thread *thread, Clock clock)
{
    if (!mprec_settings.measures[clock])
        return 0;
    return clock == WALL_CLOCK ? mprec_clock_wall() : mprec_clock_read(thread->cpu_clock);
}

uint64_t mprec_thread_pending_time(const Thread *thread, const Node *node, Clock clock)
{
    if (node != thread->current)
        return 0;

    uint64_t until = thread->state == RECORDING ? mprec_thread_read_clock(thread, clock)
                                                : thread->stopped_at[clock];
    return mprec_clock_span(thread->charged_until[clock], until);
}

void mprec_thread_abandon_scopes(Thread *thread)
{
    for (Clock clock = WALL_CLOCK; clock < N_CLOCKS; clock++)
        mprec_thread_charge_until(thread, clock, thread->stopped_at[clock]);
    mprec_thread_set_top(thread, thread->frames);
}

void mprec_thread_skip_time(Thread *thread)
{
    for (Clock clock = WALL_CLOCK; clock < N_CLOCKS; clock++)
        mprec_counter_set(&thread->charged_until[clock], mprec_thread_read_clock(thread, clock));
}

/* Gives @frame the node of the new tree that matches its node in the old one. */
static void move_frame(Tree *tree, Frame *frame)
{
    const Node *old = frame->node;
    Node *outer = frame[-1].node;
    Node *node = NULL;

    if (frame->has_node && frame[-1].has_node) {
        const Function *function = old->function;
        bool hooked = old->kind == BY_HOOK;
        const void *key = hooked ? old->key : mprec_tree_find_named(tree, &function->names);

        node = mprec_tree_find(tree, outer, key);
        if (node == NULL)
            node = hooked ? mprec_tree_add(tree, outer, BY_HOOK, key)
                          : mprec_tree_add(tree, outer, BY_NAME, &function->names);
    }
    frame->has_node = node != NULL;
    frame->is_timed = false;
    frame->node = node != NULL ? node : outer == &tree->root ? &tree->unattributed : outer;
}

void mprec_thread_restart_in_child(Thread *thread)
{
    /* The old tree is left as it is: its pages are shared with the parent, and cost nothing. */
    mprec_tree_init(&thread->tree);
    for (Frame *frame = thread->frames + 1; frame <= thread->top; frame++)
        move_frame(&thread->tree, frame);
    mprec_thread_set_top(thread, thread->top);
    mprec_thread_skip_time(thread);
}

bool mprec_thread_grow(Thread *thread)
{
    size_t count = (size_t)(thread->frames_end - thread->frames);
    size_t size = count * sizeof(Frame);
    Frame *frames = NULL;

    if (!thread->tree.out_of_memory) {
        Guard guard;

        mprec_guard_enter(&guard);
        frames = mprec_pages_grow(thread->frames, size, size, 2 * size);
        if (frames != NULL) {
            thread->frames = frames;
            thread->top = frames + count - 1;
            thread->frames_end = frames + 2 * count;
        }
        mprec_guard_leave(&guard);
    }
    if (frames == NULL) {
        thread->tree.out_of_memory = true;
        mprec_counter_add(&thread->tree.losses[LOST_TO_MEMORY], 1);
    }
    return frames != NULL;
}

Node *mprec_thread_add_node(Thread *thread, ScopeKind kind, const void *what)
{
    Tree *tree = &thread->tree;

    if (!thread->top->has_node || !mprec_tree_has_room(tree)) {
        mprec_counter_add(
            &tree->losses[tree->out_of_memory ? LOST_TO_MEMORY : LOST_TO_MAX_CONTEXTS], 1);
        return NULL;
    }

    /* This takes far longer than the overhead that is allowed for, so no scope pays for it. */
    mprec_thread_charge(thread);
    Node *node = mprec_tree_add(tree, thread->top->node, kind, what);
    mprec_thread_skip_time(thread);
    return node;
}
