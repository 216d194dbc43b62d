// libFuzzer's entry points. It leaves alone the flags that start with two dashes.
//
//   fuzzer                            lists the targets
//   fuzzer --target=NAME FOLDER       adds the seeds to the corpus in FOLDER, and fuzzes
//   fuzzer --target=NAME FILE...      runs these inputs
#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "tests/fuzz/target.h"

namespace livegrid::fuzz {
namespace {

const Target* chosen = nullptr;

void WriteSeeds(const std::filesystem::path& corpus) {
  size_t count = 0;
  for (const std::string& seed : chosen->Seeds()) {
    std::ofstream(corpus / fmt::format("seed-{}", ++count), std::ios::binary) << seed;
  }
}

void Start(std::span<char*> arguments) {
  for (const Target& target : Targets()) {
    if (std::ranges::count(arguments, fmt::format("--target={}", target.name)) > 0) {
      chosen = &target;
    }
  }
  if (chosen == nullptr) {
    for (const Target& target : Targets()) fmt::print("{}\n", target.name);
    std::exit(arguments.empty() ? 0 : 2);
  }
  if (std::filesystem::is_directory(arguments.back())) WriteSeeds(arguments.back());
}

}  // namespace
}  // namespace livegrid::fuzz

// NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer declares it so.
extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  livegrid::fuzz::Start(std::span(*arguments, *count).subspan(1));
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  livegrid::fuzz::chosen->Run({reinterpret_cast<const char*>(data), size});
  return 0;
}
