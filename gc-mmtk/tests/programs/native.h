// What the programs need of code that is not lowered.
#include <stddef.h>
#include <stdint.h>

_Noreturn void failed(int line);
int64_t milliseconds(void);

// Each runs `body(argument)` on a thread that the collector did not start. The second never detaches it.
void *start_attached(int64_t (*body)(int64_t), int64_t argument);
void *start_and_forget(int64_t (*body)(int64_t), int64_t argument);

// Once this thread has ended, one that is not attached has a new thread run `body` for each number, and prints "done".
void outlive_this_thread(int64_t (*body)(int64_t), int64_t first, int64_t last);

// For tenure_blocking.
void *join(void *thread);
typedef struct { unsigned char *bytes; size_t count; unsigned char byte; _Atomic int *until; } Fill;
void *fill_slowly(void *fill);
void *call_back(void *body);
void *free_on_another_thread(void *handle);

// Two fibers, which switch by number. The stack of the thread is the third.
void make_fiber(int fiber, void (*body)(void *));
void switch_fiber(int from, int to);
void drop_fiber(int fiber);

// The objects of layouts.c, whose header has a shape in its low byte and a length in its high half.
enum { PAIR = 1, VECTOR, BYTES };
void describe_by_callbacks(size_t prefix, size_t field_size);
void describe_by_table(size_t prefix, size_t field_size);
