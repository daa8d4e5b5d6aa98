/* The order of a program's commands: what each waits for, and which are known to have ended. */
#include "capture/private.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    uint32_t first_wait; /* in `order.waits` */
    uint32_t holder;     /* as order_holder, or itself */
    uint8_t wait_count;
    bool has_ended, is_watched;
} Node;

typedef struct Queue {
    struct Queue *next_busy;
    bool is_listed;
    QueueKind kind;
    uint64_t context;
    uint32_t device, barrier;
    Waits last; /* once these have ended, so has all of its work */
} Queue;

/* Under the log's lock. */
static struct Order {
    Text nodes, waits;
    Table queues;
    Queue *busy; /* every queue with work that may not have ended */
    Arena arena;
    uint32_t last_host_function;
} order;

static Node *node_of(uint32_t event)
{
    static Node none;
    none = (Node){.has_ended = true};
    return event && event <= order.nodes.length / sizeof(Node)
               ? (Node *)order.nodes.bytes + (event - 1)
               : &none;
}

bool capture_has_ended(uint32_t event)
{
    HOLD_LOCK();
    return node_of(event)->has_ended;
}

void order_watch(uint32_t event)
{
    HOLD_LOCK();
    node_of(event)->is_watched = true;
}

uint32_t order_holder(const Capture *capture)
{
    uint32_t last = 0;
    HOLD_LOCK();
    for (uint32_t i = 0; i < capture->waits.count; i++) {
        uint32_t holder = node_of(capture->waits.events[i])->holder;
        if (holder > last && !node_of(holder)->has_ended)
            last = holder;
    }
    return last;
}

uint32_t order_last_host_function(void)
{
    HOLD_LOCK();
    return order.last_host_function;
}

static bool contains(const Waits *waits, uint32_t event)
{
    for (uint32_t i = 0; i < waits->count; i++)
        if (waits->events[i] == event)
            return true;
    return false;
}

/* Drops the events that have ended, and those in `covered`. */
static void prune(Waits *waits, const Waits *covered)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < waits->count; i++)
        if (!node_of(waits->events[i])->has_ended &&
            !(covered && contains(covered, waits->events[i])))
            waits->events[kept++] = waits->events[i];
    waits->count = kept;
}

/* `at_ns` is the time for a mark, if one is needed. */
static void add_wait(Waits *waits, uint32_t event, uint64_t at_ns)
{
    if (!event || contains(waits, event))
        return;
    if (waits->count == COUNT_OF(waits->events)) {
        Capture mark = capture_begin(EVENT_MARK, 0);
        mark.record.start_ns = mark.record.end_ns = at_ns;
        mark.waits = *waits;
        *waits = (Waits){1, {order_append(&mark, 0, NULL)}};
    }
    waits->events[waits->count++] = event;
}

void capture_after(Capture *capture, uint32_t event)
{
    add_wait(&capture->waits, event, capture->record.start_ns);
}

static void after_all(Capture *capture, const Queue *queue)
{
    Waits last = queue->last;
    for (uint32_t i = 0; i < last.count; i++)
        capture_after(capture, last.events[i]);
}

/* `kind` picks one kind of queue, or is NULL. Queues that are found idle leave the list. */
static void after_busy(Capture *capture, uint64_t context, const QueueKind *kind)
{
    for (Queue **at = &order.busy, *queue; (queue = *at);) {
        Waits last = queue->last;
        prune(&last, NULL);
        queue->is_listed = last.count > 0;
        if (queue->is_listed)
            at = &queue->next_busy;
        else
            *at = queue->next_busy;
        if (queue->is_listed && (!context || queue->context == context) &&
            (!kind || queue->kind == *kind))
            after_all(capture, queue);
    }
}

void capture_queue(uint64_t queue, QueueKind kind, uint64_t context, uint32_t device)
{
    HOLD_LOCK();
    TableValue *place = table_place(&order.queues, queue);
    Queue *described = place->pointer;
    /* A queue that was destroyed may still have work. */
    if (!described || described->is_listed)
        described = place->pointer = arena_allocate(&order.arena, 1, sizeof *described);
    *described = (Queue){.kind = kind, .context = context, .device = device};
}

bool capture_knows_queue(uint64_t queue)
{
    return capture_is_marked(&order.queues, queue);
}

static Queue *queue_of(uint64_t queue)
{
    if (!table_get(&order.queues, queue).pointer)
        capture_queue(queue, QUEUE_IN_ORDER, 0, 0);
    return table_get(&order.queues, queue).pointer;
}

void capture_after_queue(Capture *capture, uint64_t queue)
{
    HOLD_LOCK();
    after_all(capture, queue_of(queue));
}

void capture_after_context(Capture *capture, uint64_t context)
{
    HOLD_LOCK();
    after_busy(capture, context, NULL);
}

/* The waits are taken before the API's call. What another thread adds to the queue during the call
 * may come before or after this command, so neither waits for the other. */
static void join_queue(Capture *capture)
{
    bool is_wait = capture->record.kind == EVENT_WAIT;
    HOLD_LOCK();
    const Queue *queue = queue_of(capture->queue);
    capture->record.queue = (uint32_t)random_bits(capture->queue, 0) | 1;
    capture->record.device = queue->device;
    if (queue->kind == QUEUE_OUT_OF_ORDER && !is_wait)
        capture_after(capture, queue->barrier);
    else
        after_all(capture, queue);
    if (queue->kind == QUEUE_LEGACY)
        after_busy(capture, queue->context, &(QueueKind){QUEUE_BLOCKING});
    else if (queue->kind == QUEUE_BLOCKING && !is_wait)
        after_busy(capture, queue->context, &(QueueKind){QUEUE_LEGACY});
}

static _Thread_local uint32_t thread;

uint32_t order_thread(void)
{
    if (!thread)
        thread = (uint32_t)gettid();
    return thread;
}

Capture capture_begin(EventKind kind, uint64_t queue)
{
    Capture capture = {.record = {.kind = (uint8_t)kind, .thread = order_thread()}, .queue = queue};
    capture.record.start_ns = host_now_ns();
    if (queue)
        join_queue(&capture);
    return capture;
}

void capture_end(Capture *capture)
{
    capture->record.end_ns = host_now_ns();
}

static void add_to_queue(const Capture *capture, uint32_t event, uint64_t end_ns)
{
    Queue *queue = queue_of(capture->queue);
    prune(&queue->last, &capture->waits);
    add_wait(&queue->last, event, end_ns);
    if (capture->is_barrier)
        queue->barrier = event;
    if (!queue->is_listed) {
        queue->is_listed = true;
        queue->next_busy = order.busy;
        order.busy = queue;
    }
}

/* A forked child that gets a log of its own numbers its events anew. */
static void forget_order(void)
{
    order = (struct Order){0};
    thread = 0;
}

static void add_node(const Capture *capture, uint32_t event)
{
    if (event == 1)
        pthread_atfork(NULL, NULL, forget_order);
    bool holds = capture->is_host_function || capture->record.kind == EVENT_GATE;
    Node node = {(uint32_t)(order.waits.length / sizeof(uint32_t)),
                 holds ? event : order_holder(capture),
                 .wait_count = (uint8_t)capture->waits.count};
    text_append(&order.nodes, (const char *)&node, sizeof node);
    text_append(&order.waits, (const char *)capture->waits.events,
                capture->waits.count * sizeof(uint32_t));
    if (capture->is_host_function)
        order.last_host_function = event;
}

uint32_t order_append(const Capture *capture, uint32_t subject, const TransferRecord *transfer)
{
    struct {
        EventRecord event;
        TransferRecord transfer;
    } head = {capture->record, transfer ? *transfer : (TransferRecord){0}};
    head.event.subject = subject;
    head.event.flags |= capture->is_host_function ? EVENT_HOST_FUNCTION : 0;
    head.event.end_ns = head.event.end_ns ? head.event.end_ns : host_now_ns();
    head.event.wait_count = capture->waits.count;
    HOLD_LOCK();
    uint32_t event = log_append(RECORD_EVENT, &head, transfer ? sizeof head : sizeof head.event,
                                capture->waits.events, capture->waits.count * sizeof(uint32_t));
    if (!log_is_open())
        return 0;
    log_header()->event_count++;
    log_header()->launch_count += head.event.kind == EVENT_LAUNCH;
    add_node(capture, event);
    if (capture->queue && head.event.kind != EVENT_WAIT)
        add_to_queue(capture, event, head.event.end_ns);
    return event;
}

/* Each event is expanded once in the life of the process. */
void order_end(uint32_t event, void (*ended)(uint32_t event))
{
    Text stack = {0}, watched = {0};
    log_lock();
    text_append(&stack, (const char *)&event, sizeof event);
    while (stack.length) {
        stack.length -= sizeof event;
        memcpy(&event, stack.bytes + stack.length, sizeof event);
        Node *node = node_of(event);
        if (node->has_ended)
            continue;
        node->has_ended = true;
        if (node->is_watched)
            text_append(&watched, (const char *)&event, sizeof event);
        text_append(&stack, order.waits.bytes + node->first_wait * sizeof event,
                    node->wait_count * sizeof event);
    }
    log_unlock();
    for (size_t i = 0; i < watched.length / sizeof event; i++)
        ended(((const uint32_t *)watched.bytes)[i]);
    text_release(&stack);
    text_release(&watched);
}
