// Keeps `scaled` equal to `items` times the setting `factor`, and adds the function `bracketed`.
#include <livegrid/plugin.h>

using namespace livegrid::sdk;

class Scaler : public Formula {
 public:
  explicit Scaler(Setup& setup) : Formula(setup) {
    ForEach(items_, [this](Row item) {
      const std::optional<int64_t> n = item[n_];
      scaled_.Emit(item[id_], n ? std::optional(*n * factor_) : std::nullopt);
    });
  }

 private:
  int64_t factor_ = Setting<int64_t>("factor");

  Input items_{*this, Table("items").Where("id > 0")};
  Column<int64_t> id_{items_, "id"};
  Column<std::optional<int64_t>> n_{items_, "n"};

  Output<int64_t, std::optional<int64_t>> scaled_{
      *this, "scaled", {Key("id"), Field("n").Like(n_)}};
};

std::string Bracketed(std::string_view text) {
  if (text.size() > 30) throw Error("the text is too long");
  return '[' + std::string(text) + ']';
}

LIVEGRID_PLUGIN(plugin) {
  plugin.Processor<Scaler>();
  plugin.Scalar<&Bracketed>("bracketed");
}
