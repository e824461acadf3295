// The stress collector's functions for fibers, and a scheduler on top of them.
#ifdef __cplusplus
extern "C" {
#endif
void tenure_enter_fiber(void (*body)(void *data), void *data);
void tenure_suspend_fiber(void (*away)(const void *stack, void *data), void *data);
void tenure_forget_fiber(const void *stack);
long rt_live_objects(void);

typedef struct Fiber Fiber;
Fiber *spawn(void (*body)(Fiber *self, long argument), long argument);
// Returns whether it has more to do. If not, it is freed.
int resume(Fiber *);
void yield(Fiber *self);
void abandon(Fiber *);
// Resumes each of them once, each on a new thread, all at the same time.
void resume_on_threads(Fiber **fibers, int count);
long thread_number(void);
#ifdef __cplusplus
}
#endif
