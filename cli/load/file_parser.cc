#include "cli/load/file_parser.h"

#include "cli/load/file_format.h"

namespace livegrid::cli {

const Record* FileParser::NextFromMoreText() {
  while (true) {
    if (reader_) status_.Update(reader_->status());
    if (done()) return nullptr;
    const absl::StatusOr<bool> passed = PassText();
    status_ = passed.status();
    if (!passed.value_or(false)) return nullptr;
    if (const Record* record = reader_ ? reader_->Next() : nullptr) return record;
  }
}

absl::StatusOr<bool> FileParser::PassText() {
  LG_RETURN_IF_ERROR(transcoder_.status());
  LG_ASSIGN_OR_RETURN(const std::string_view bytes, unpacker_.Next());
  if (bytes.empty() && !unpacker_.ended()) return false;
  const std::string_view text = transcoder_.Convert(bytes, /*last=*/bytes.empty());
  text_ended_ = bytes.empty() && transcoder_.status().ok();
  if (reader_) {
    reader_->Feed(text);
  } else if (ShowsFormat(head_.append(text)) || text_ended_) {
    LG_ASSIGN_OR_RETURN(reader_, ReaderFor(options_, std::exchange(head_, {})));
  }
  if (text_ended_) reader_->End();
  return true;
}

}  // namespace livegrid::cli
