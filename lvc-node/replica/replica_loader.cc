#include "lvc-node/replica/replica_loader.h"

#include <optional>
#include <utility>
#include <vector>

namespace livegrid::node {

std::optional<ReplicaLoader::Result> ReplicaLoader::Step() {
  if (const absl::Status status = ReadSlice(); !status.ok()) {
    return Result(WithContext(fmt::format("cannot recover partition {}", Raw(id_)), status));
  }
  if (!partition_ || checkpoint_ || partition_->head() < journal_.Head(id_)) return std::nullopt;
  return Result(std::make_unique<Replica>(std::move(partition_), saved_));
}

absl::Status ReplicaLoader::ReadSlice() {
  if (!partition_) {
    partition_ = std::make_unique<Partition>(id_, map_, tuning_);
    LG_ASSIGN_OR_RETURN(checkpoint_, journal_.OpenCheckpoint(id_));
    saved_ = checkpoint_->sequence();
    if (journal_.Head(id_) < saved_) return DataLoss("its journal ends before its checkpoint");
  }
  return checkpoint_ ? ReadPieces() : ReadRecords();
}

absl::Status ReplicaLoader::ReadPieces() {
  for (size_t bytes = 0; bytes < tuning_.log_pass_bytes;) {
    LG_ASSIGN_OR_RETURN(const std::optional<Buffer> piece, checkpoint_->Next());
    if (!piece) {
      checkpoint_.reset();
      partition_->FinishRestore(saved_);
      break;
    }
    LG_RETURN_IF_ERROR(partition_->Restore(*piece));
    bytes += piece->size();
  }
  return absl::OkStatus();
}

absl::Status ReplicaLoader::ReadRecords() {
  const absl::StatusOr<std::vector<ChangeRecord>> records =
      journal_.Read(id_, partition_->head(), journal_.Head(id_), tuning_.log_pass_bytes);
  if (absl::IsOutOfRange(records.status())) {
    // Between two slices a newer checkpoint may have been finished, and the journal trimmed to it.
    LG_ASSIGN_OR_RETURN(const auto current, journal_.OpenCheckpoint(id_));
    if (current->sequence() == saved_) return records.status();
    partition_.reset();
    return absl::OkStatus();
  }
  LG_RETURN_IF_ERROR(records.status());
  if (records->empty()) return DataLoss("record {} is missing", Raw(Next(partition_->head())));
  for (const ChangeRecord& record : *records) LG_RETURN_IF_ERROR(partition_->Apply(record));
  return absl::OkStatus();
}

}  // namespace livegrid::node
