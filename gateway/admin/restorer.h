#pragma once

#include "common/api/admin.h"
#include "gateway/routing/router.h"
#include "gateway/sql/catalogue_editor.h"

namespace livegrid::gateway {

// Takes the steps of a restore. Until the last, which is one change of the map, the grid's own
// tables are untouched; so a restore that fails or is interrupted loses nothing.
class Restorer {
 public:
  using Done = Callback<absl::StatusOr<AdminResponse>>;

  Restorer(Router& router, CatalogueEditor& editor) : router_(router), editor_(editor) {}

  void Run(AdminRequest request, Done done);

 private:
  absl::Status CheckNoRows(const absl::StatusOr<NodeHeads>& reports) const;
  void Apply(AdminRequest request, Done done);

  Router& router_;
  CatalogueEditor& editor_;
  Lifetime lifetime_;
};

}  // namespace livegrid::gateway
