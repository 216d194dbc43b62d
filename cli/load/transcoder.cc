#include "cli/load/transcoder.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>

#include "cli/load/byte_search.h"
#include "cli/process/input.h"
#include "common/data/schema.h"

namespace livegrid::cli {
namespace {

using std::string_view_literals::operator""sv;

constexpr size_t kNowhere = std::string_view::npos;
constexpr size_t kMarkBytes = 4;
constexpr size_t kSignatureBytes = 8;
// Western words have few accents in a row, while every letter of another script is beyond ASCII.
constexpr size_t kLongestWesternRun = 3;

struct Signature {
  std::string_view start;
  std::string_view meaning;
};

constexpr std::array<Signature, 7> kNotText = {{
    {"\x1f\x8b", "compressed twice; unpack the outer layer first"},
    {"\xfd\x37zXZ", "compressed twice; unpack the outer layer first"},
    {"\x28\xb5\x2f\xfd", "compressed with zstd; pipe it through `zstd -dc` and load `-`"},
    {"BZh91AY", "compressed with bzip2; pipe it through `bzip2 -dc` and load `-`"},
    {"PK\x03\x04", "a ZIP archive or a spreadsheet; unpack it, or save it as CSV"},
    {"\xd0\xcf\x11\xe0", "an Excel workbook; save it as CSV"},
    {"PAR1\x15", "Parquet; convert it to CSV or JSON Lines"},
}};

constexpr std::array<Signature, 5> kMarks = {{
    {kByteOrderMark, "UTF-8"},
    {"\xff\xfe\0\0"sv, "UTF-32LE"},
    {"\0\0\xfe\xff"sv, "UTF-32BE"},
    {"\xff\xfe", "UTF-16LE"},
    {"\xfe\xff", "UTF-16BE"},
}};

// Empty if nothing says.
std::string_view EncodingOf(std::string_view head, std::string_view given) {
  for (const Signature& mark : kMarks) {
    if (head.starts_with(mark.start)) return mark.meaning;
  }
  if (!given.empty() || head.size() < kMarkBytes) return given;
  if (head[0] != 0 && head[1] == 0 && head[2] != 0 && head[3] == 0) return "UTF-16LE";
  if (head[0] == 0 && head[1] != 0 && head[2] == 0 && head[3] != 0) return "UTF-16BE";
  return "";
}

bool IsAscii(char c) { return static_cast<uint8_t>(c) < 0x80; }

}  // namespace

bool Transcoder::Knows(const std::string& encoding) {
  // After a slash iconv takes options, with which it would drop what it cannot read.
  return !encoding.empty() && encoding.find('/') == kNowhere && Open(encoding) != nullptr;
}

Transcoder::Converter Transcoder::Open(const std::string& encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  return Converter(reinterpret_cast<intptr_t>(converter) == -1 ? nullptr : converter);
}

std::string_view Transcoder::Convert(std::string_view bytes, bool last) {
  if (!held_.empty()) bytes = input_ = std::exchange(held_, {}).append(bytes);
  if (!started_) {
    // No signature holds a line end, so a pipe's short first line need not wait.
    const bool may_be_wide =
        bytes.size() < kMarkBytes && (bytes.size() < 2 || bytes.find('\0') != kNowhere);
    const bool has_line = !may_be_wide && bytes.find('\n') != kNowhere;
    if (bytes.size() < kSignatureBytes && !has_line && !last) {
      held_ = bytes;
      return {};
    }
    Start(bytes);
  }
  if (!status_.ok()) return {};
  output_.clear();
  if (guessing_) return ConvertIfWestern(bytes, last);
  return converter_ ? ConvertAll(bytes, last) : bytes;
}

void Transcoder::Start(std::string_view head) {
  started_ = true;
  for (const Signature& signature : kNotText) {
    if (!head.starts_with(signature.start)) continue;
    status_ = InvalidArgument("the input is {}", signature.meaning);
    return;
  }
  encoding_ = EncodingOf(head, options_.encoding);
  guessing_ = encoding_.empty();
  if (guessing_ || SameName(encoding_, "UTF-8") || SameName(encoding_, "UTF8")) return;
  converter_ = Open(encoding_);
  if (!converter_) status_ = Unimplemented("this system's iconv cannot read {}", encoding_);
}

std::string_view Transcoder::Append(std::string_view bytes) {
  char* in = const_cast<char*>(bytes.data());
  size_t in_left = bytes.size();
  do {
    size_t out_left = (2 * in_left) + 16;
    output_.resize(output_.size() + out_left);
    char* out = output_.data() + output_.size() - out_left;
    iconv(converter_.get(), &in, &in_left, &out, &out_left);
    output_.resize(output_.size() - out_left);
  } while (in_left > 0 && errno == E2BIG);
  converted_ += bytes.size() - in_left;
  return {in, in_left};
}

std::string_view Transcoder::ConvertAll(std::string_view bytes, bool last) {
  const std::string_view rest = bytes.empty() ? bytes : Append(bytes);
  if (rest.empty() || (errno == EINVAL && !last)) {
    held_ = rest;
  } else {
    status_ = InvalidArgument("byte {} is not {}; --encoding names the file's encoding",
                              converted_ + 1, Excerpt(encoding_));
  }
  return output_;
}

std::string_view Transcoder::ConvertIfWestern(std::string_view bytes, bool last) {
  while (guessing_) {
    const char* const begin = FindNonAscii(bytes.begin(), bytes.end());
    if (begin == bytes.end()) break;
    const std::string_view run(begin, std::find_if(begin, bytes.end(), IsAscii));
    if (run.end() == bytes.end() && run.size() <= kLongestWesternRun && !last) {
      held_ = run;
      bytes.remove_suffix(run.size());
      break;
    }
    if (!IsWestern(run)) {
      guessing_ = false;
      break;
    }
    if (!converter_) {
      converter_ = Open("WINDOWS-1252");
      guessing_ = converter_ != nullptr;
      if (!guessing_) break;
      if (options_.note) {
        options_.note(
            "the text is not UTF-8, and is read as Windows-1252; --encoding names another");
      }
    }
    output_.append(bytes.begin(), begin);
    Append(run);
    bytes = {run.end(), bytes.end()};
  }
  // What is not UTF-8 from here on is left for the readers, which name its lines.
  if (!guessing_) converter_.reset();
  return output_.empty() ? bytes : std::string_view(output_.append(bytes));
}

bool Transcoder::IsWestern(std::string_view run) const {
  // Five bytes mean nothing in Windows-1252, and the last is damage far more often than "ÿ".
  if (run.size() > kLongestWesternRun ||
      run.find_first_of("\x81\x8d\x8f\x90\x9d\xff") != kNowhere) {
    return false;
  }
  // The end of „Gruß“ happens to be UTF-8 too, of a script that a Western file does not have.
  return !IsUtf8(run) || (converter_ && run.size() == 2 && static_cast<uint8_t>(run[0]) > 0xc5);
}

}  // namespace livegrid::cli
