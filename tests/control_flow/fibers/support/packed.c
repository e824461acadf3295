// Fibers whose stacks lie end to end, so that a million fit in memory. Only the newest can run.
#include <stddef.h>
#include <sys/mman.h>

#include "fibers.h"

// Saves the registers on this stack and its pointer in `from`, then goes on where `to` left off.
void swap_stacks(void **from, void *to);
__asm__(".text\nswap_stacks:\n"
        ".irp r, rbx, rbp, r12, r13, r14, r15\npush %\\r\n.endr\n"
        "mov %rsp, (%rdi)\nmov %rsi, %rsp\n"
        ".irp r, r15, r14, r13, r12, rbp, rbx\npop %\\r\n.endr\nret\n");

static void *scheduler, *newest;
static void (*next_body)(void *), *next_data;

static void switch_in(const void *stack, void *to) { swap_stacks(&scheduler, to); }
static void switch_out(const void *stack, void *data) { swap_stacks(&newest, scheduler); }

static void start(void) {
  void *older = newest, *unused;
  tenure_enter_fiber(next_body, next_data);
  newest = older;
  swap_stacks(&unused, scheduler);
}

void start_packed(void (*body)(void *), void *data) {
  const size_t room = 1ul << 33;
  if (!newest) newest = room + mmap(NULL, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  // Six registers, the address to go to, and the place of a return address.
  void **frame = (void **)((size_t)newest & -16) - 8;
  frame[6] = start;
  next_body = body, next_data = data;
  tenure_suspend_fiber(switch_in, frame);
}

void yield_packed(void) { tenure_suspend_fiber(switch_out, NULL); }
void finish_newest(void) { tenure_suspend_fiber(switch_in, newest); }
