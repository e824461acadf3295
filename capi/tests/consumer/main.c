// Lowers the file of the first argument, under the configuration of the second if there is one.
#include <stdio.h>
#include <tenure.h>

static int report(TenureResult *result) {
  fwrite(result->text, 1, result->text_size, stdout);
  for (size_t i = 0; i < result->finding_count; i++) {
    const TenureFinding *it = &result->findings[i];
    fprintf(stderr, "%s:%zu:%zu: %s %s\n%s\n%s\n", it->file ? it->file : "-", it->line, it->column,
            it->is_error ? "error" : "warning", it->code, it->rendered, it->json);
  }
  int status = (int)result->status;
  tenure_result_free(result);
  return status;
}

int main(int count, char **arguments) {
  static char input[1 << 16];
  FILE *file = count > 1 ? fopen(arguments[1], "rb") : NULL;
  if (!file) return 9;
  size_t size = fread(input, 1, sizeof input, file);
  fclose(file);

  TenureOptions options = {.config = arguments[2], .check = true};
  TenureResult *failure;
  TenureSession *session = tenure_session_new(&options, &failure);
  if (!session) return report(failure);
  TenureResult *result = tenure_session_lower(session, arguments[1], input, size);
  tenure_session_free(session);
  return report(result);
}
