// timer TEXT CALLS: prints the CPU microseconds of one lowering, for a linker and then for a JIT.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tenure.h>
#include <time.h>

static double microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  return now.tv_sec * 1e6 + now.tv_nsec / 1e3;
}

int main(int count, char **arguments) {
  if (count != 3) return 2;
  const char *text = arguments[1];
  const size_t size = strlen(text), calls = strtoul(arguments[2], NULL, 10);
  TenureSession *session = tenure_session_new(NULL, NULL);
  for (int is_for_jit = 0; is_for_jit < 2; is_for_jit++) {
    const double start = microseconds();
    for (size_t call = 0; call < calls; call++) {
      TenureResult *result = is_for_jit ? tenure_session_lower_for_jit(session, NULL, text, size, "tables")
                                        : tenure_session_lower(session, NULL, text, size);
      if (result->status != TENURE_STATUS_DONE) return 1;
      tenure_result_free(result);
    }
    printf("%f\n", (microseconds() - start) / calls);
  }
  tenure_session_free(session);
}
