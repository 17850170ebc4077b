/* The two pipes to a model's program, and the frames that pass through them. processx starts and stops the program,
   but its connections read only text. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define R_NO_REMAP
#include <R.h>
#include <R_ext/Rdynload.h>
#include <Rinternals.h>

enum { MESSAGE = 0, PULSE = 3, MOST_AT_ONCE = 1 << 30 };

typedef struct {
  int requests, replies;
} Pipes;

typedef struct {
  int32_t kind, text_bytes, numbers;
} Header;

/* No other child of R's may keep an end open, or the program would not see R go. */
static int make_pipe(int ends[2]) {
#ifdef _WIN32
  return _pipe(ends, 65536, _O_BINARY | _O_NOINHERIT) == 0;
#else
  return pipe(ends) == 0 && fcntl(ends[0], F_SETFD, FD_CLOEXEC) == 0 && fcntl(ends[1], F_SETFD, FD_CLOEXEC) == 0;
#endif
}

static const Pipes* pipes_in(SEXP pointer) {
  const Pipes* pipes = R_ExternalPtrAddr(pointer);
  if (pipes == NULL) Rf_error("the pipes to the model's program are closed");
  return pipes;
}

static int read_all(int from, void* buffer, size_t count) {
  char* bytes = buffer;
  while (count > 0) {
    const ssize_t passed = read(from, bytes, count < MOST_AT_ONCE ? count : MOST_AT_ONCE);
    if (passed < 0 && errno == EINTR) continue;
    if (passed <= 0) return 0;
    bytes += passed;
    count -= passed;
  }
  return 1;
}

/* If the program has ended, the next read says so. */
static void write_all(int to, const char* bytes, size_t count) {
#ifdef SIGPIPE
  void (*handler)(int) = signal(SIGPIPE, SIG_IGN);
#endif
  while (count > 0) {
    const ssize_t passed = write(to, bytes, count < MOST_AT_ONCE ? count : MOST_AT_ONCE);
    if (passed < 0 && errno == EINTR) continue;
    if (passed <= 0) break;
    bytes += passed;
    count -= passed;
  }
#ifdef SIGPIPE
  signal(SIGPIPE, handler);
#endif
}

static void release(SEXP pointer) {
  Pipes* pipes = R_ExternalPtrAddr(pointer);
  if (pipes == NULL) return;
  close(pipes->requests);
  close(pipes->replies);
  R_Free(pipes);
  R_ClearExternalPtr(pointer);
}

/* Our ends, and the descriptors for the program's standard input and output, which the caller must close. */
static SEXP open_pipes(void) {
  int requests[2], replies[2];
  if (!make_pipe(requests) || !make_pipe(replies)) Rf_error("cannot make a pipe: %s", strerror(errno));
  Pipes* pipes = R_Calloc(1, Pipes);
  pipes->requests = requests[1];
  pipes->replies = replies[0];

  const char* names[] = {"ours", "input", "output", ""};
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, names));
  SET_VECTOR_ELT(result, 0, R_MakeExternalPtr(pipes, R_NilValue, R_NilValue));
  R_RegisterCFinalizer(VECTOR_ELT(result, 0), release);
  SET_VECTOR_ELT(result, 1, Rf_ScalarInteger(requests[0]));
  SET_VECTOR_ELT(result, 2, Rf_ScalarInteger(replies[1]));
  UNPROTECT(1);
  return result;
}

static SEXP close_pipes(SEXP pointer) {
  if (TYPEOF(pointer) == EXTPTRSXP) release(pointer);
  return R_NilValue;
}

/* Pipes that were saved and loaded again are not. */
static SEXP are_open(SEXP pointer) {
  return Rf_ScalarLogical(TYPEOF(pointer) == EXTPTRSXP && R_ExternalPtrAddr(pointer) != NULL);
}

/* Skips what the model has printed before its greeting. Returns the protocol's version, or NA if the program ends. */
static SEXP read_greeting(SEXP pointer) {
  char line[64], next;
  size_t length = 0;
  while (read_all(pipes_in(pointer)->replies, &next, 1)) {
    if (next != '\n') {
      if (length + 1 < sizeof line) line[length++] = next;
      continue;
    }
    line[length] = '\0';
    int version;
    if (sscanf(line, "admb-cl session %d", &version) == 1) return Rf_ScalarInteger(version);
    length = 0;
    R_CheckUserInterrupt();
  }
  return Rf_ScalarInteger(NA_INTEGER);
}

static SEXP frame_bytes(SEXP text, SEXP numbers) {
  const char* letters = Rf_translateCharUTF8(STRING_ELT(text, 0));
  if (XLENGTH(numbers) > INT_MAX) Rf_error("an array is past the limit of 2^31 numbers");
  const Header header = {MESSAGE, (int32_t)strlen(letters), (int32_t)XLENGTH(numbers)};
  const size_t number_bytes = sizeof(double) * header.numbers;
  SEXP bytes = PROTECT(Rf_allocVector(RAWSXP, sizeof header + header.text_bytes + number_bytes));
  memcpy(RAW(bytes), &header, sizeof header);
  memcpy(RAW(bytes) + sizeof header, letters, header.text_bytes);
  if (number_bytes > 0) memcpy(RAW(bytes) + sizeof header + header.text_bytes, REAL(numbers), number_bytes);
  UNPROTECT(1);
  return bytes;
}

static SEXP send_frame(SEXP pointer, SEXP text, SEXP numbers) {
  SEXP bytes = PROTECT(frame_bytes(text, numbers));
  write_all(pipes_in(pointer)->requests, (const char*)RAW(bytes), XLENGTH(bytes));
  UNPROTECT(1);
  return R_NilValue;
}

/* The next frame that is no pulse, or NULL if the program has ended. Each pulse lets R act on Ctrl-C. */
static SEXP receive_frame(SEXP pointer) {
  Header header;
  for (;;) {
    if (!read_all(pipes_in(pointer)->replies, &header, sizeof header)) return R_NilValue;
    if (header.kind != PULSE) break;
    R_CheckUserInterrupt();
  }
  if (header.text_bytes < 0 || header.numbers < 0) return R_NilValue;

  const char* names[] = {"kind", "text", "numbers", ""};
  SEXP frame = PROTECT(Rf_mkNamed(VECSXP, names));
  SEXP numbers = SET_VECTOR_ELT(frame, 2, Rf_allocVector(REALSXP, header.numbers));
  char* letters = R_alloc(header.text_bytes + 1, 1);
  const int from = pipes_in(pointer)->replies;
  const int is_whole =
      read_all(from, letters, header.text_bytes) && read_all(from, REAL(numbers), sizeof(double) * header.numbers);
  letters[is_whole ? header.text_bytes : 0] = '\0';
  SET_VECTOR_ELT(frame, 0, Rf_ScalarInteger(header.kind));
  SET_VECTOR_ELT(frame, 1, Rf_ScalarString(Rf_mkCharCE(letters, CE_UTF8)));
  UNPROTECT(1);
  return is_whole ? frame : R_NilValue;
}

void R_init_admbcl(DllInfo* library) {
  static const R_CallMethodDef functions[] = {
      {"open_pipes", (DL_FUNC)&open_pipes, 0},       {"close_pipes", (DL_FUNC)&close_pipes, 1},
      {"are_open", (DL_FUNC)&are_open, 1},           {"read_greeting", (DL_FUNC)&read_greeting, 1},
      {"frame_bytes", (DL_FUNC)&frame_bytes, 2},     {"send_frame", (DL_FUNC)&send_frame, 3},
      {"receive_frame", (DL_FUNC)&receive_frame, 1}, {NULL, NULL, 0}};
  R_registerRoutines(library, NULL, functions, NULL, NULL);
  R_useDynamicSymbols(library, FALSE);
}
