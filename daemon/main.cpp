#include <malloc.h>

#include "cli/command.hpp"

int main(int argc, char** argv) {
  // Batches of up to a megabyte come and go all the time. By default each would be mapped and faulted in
  // anew.
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  mallopt(M_TRIM_THRESHOLD, 16 << 20);
  return dedupd::cli::run({argv + 1, argv + argc});
}
