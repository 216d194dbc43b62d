#include "cli/load/codec.h"

#include <lzma.h>
#include <zlib.h>

#include <array>

#include "common/base/limits.h"

namespace livegrid::cli {
namespace {

constexpr int kGzipWindow = MAX_WBITS + 16;
constexpr uint64_t kXzMemory = 256 * limits::kMiB;  // `xz -9` needs 65 MiB.

class Gzip final : public Codec {
 public:
  Gzip() { Require(inflateInit2(&z_, kGzipWindow) == Z_OK, "zlib cannot start"); }
  ~Gzip() override { inflateEnd(&z_); }

  Step Unpack(std::string_view input, std::span<char> output) override {
    z_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(input.data()));
    z_.avail_in = input.size();
    z_.next_out = reinterpret_cast<Bytef*>(output.data());
    z_.avail_out = output.size();
    const int result = inflate(&z_, Z_NO_FLUSH);
    Step step{input.size() - z_.avail_in, output.size() - z_.avail_out, result == Z_STREAM_END};
    if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR) {
      step.fault =
          DataLoss("the gzip data is damaged: {}", z_.msg != nullptr ? z_.msg : zError(result));
    }
    return step;
  }

 private:
  z_stream z_{};
};

class Xz final : public Codec {
 public:
  Xz() { Require(lzma_stream_decoder(&z_, kXzMemory, 0) == LZMA_OK, "liblzma cannot start"); }
  ~Xz() override { lzma_end(&z_); }

  Step Unpack(std::string_view input, std::span<char> output) override {
    z_.next_in = reinterpret_cast<const uint8_t*>(input.data());
    z_.avail_in = input.size();
    z_.next_out = reinterpret_cast<uint8_t*>(output.data());
    z_.avail_out = output.size();
    const lzma_ret result = lzma_code(&z_, LZMA_RUN);
    Step step{input.size() - z_.avail_in, output.size() - z_.avail_out, result == LZMA_STREAM_END};
    if (result == LZMA_MEMLIMIT_ERROR) {
      step.fault = LimitExceeded(
          "the xz data needs more memory than the limit of {} bytes; pipe it through `xz -dc`",
          kXzMemory);
    } else if (result != LZMA_OK && result != LZMA_STREAM_END && result != LZMA_BUF_ERROR) {
      step.fault = DataLoss("the xz data is damaged");
    }
    return step;
  }

 private:
  lzma_stream z_{};
};

template <typename Kind>
std::unique_ptr<Codec> Make() {
  return std::make_unique<Kind>();
}

constexpr std::array<Packing, 2> kPackings = {{
    {"gzip", "gz", "\x1f\x8b", Make<Gzip>},
    {"xz", "xz", "\xfd\x37zXZ", Make<Xz>},
}};

}  // namespace

std::span<const Packing> Packings() { return kPackings; }

}  // namespace livegrid::cli
