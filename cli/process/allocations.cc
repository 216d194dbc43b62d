#include "cli/process/allocations.h"

#include <atomic>
#include <cstddef>

namespace livegrid::cli {
namespace {

// Shared by all threads, which is cheap only because the data path allocates once a batch.
constinit std::atomic<uint64_t> allocations = 0;

}  // namespace

uint64_t AllocationCount() { return allocations.load(std::memory_order_relaxed); }

}  // namespace livegrid::cli

#if defined(__GLIBC__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)

// gRPC calls malloc directly, so replacing operator new would miss much. These forward to glibc's
// own allocator, which therefore still frees the memory.
// NOLINTBEGIN(readability-identifier-naming): the names are the C library's.
extern "C" {

void* __libc_malloc(size_t size);
void* __libc_calloc(size_t nmemb, size_t size);
void* __libc_realloc(void* ptr, size_t size);

void* malloc(size_t size) noexcept {
  livegrid::cli::allocations.fetch_add(1, std::memory_order_relaxed);
  return __libc_malloc(size);
}

void* calloc(size_t nmemb, size_t size) noexcept {
  livegrid::cli::allocations.fetch_add(1, std::memory_order_relaxed);
  return __libc_calloc(nmemb, size);
}

void* realloc(void* ptr, size_t size) noexcept {
  livegrid::cli::allocations.fetch_add(1, std::memory_order_relaxed);
  return __libc_realloc(ptr, size);
}
}
// NOLINTEND(readability-identifier-naming)

#endif
